"""The pages as plain HTML, which is all that a browser without scripts has."""

import re
from html import unescape
from urllib.parse import urljoin

import pytest

from waypost.planner.browsing.editions import Spot
from web.pages import urls

REPO = "acme/pay roll"
ODD_NAMES = {
    "lib/größe 5%.txt": "lib/größe 5%.txt",
    "a#b?c:d&e+f.txt": "a#b?c:d&e+f.txt",
    "x/-/blob/y.txt": "x/-/blob/y.txt",
    "%2e%2e/--help.txt": "%2e%2e/--help.txt",
    ":(top)*.txt": ":(top)*.txt",
    b"bad\xff\n.txt": "bad\\xff\\x0a.txt",
}
PNG = b"\x89PNG\r\n\x1a\n\0\0pixels"
CORE = "def charge(amount):\n    return amount\n\n\ndef refund():\n    return charge(-1)\n"
USER = "from core import charge\n\n\ndef buy():\n    charge(1)\n"


class Site:
    def __init__(self, client, commits, checkout, folder):
        self.client, self.commits, self.checkout, self.folder = client, commits, checkout, folder

    def get(self, address, status=200):
        response = self.client.get(address, headers={"Accept": "text/html"}, follow_redirects=True)
        assert response.status_code == status, words(response)
        return response

    def page(self, kind, path="", rev="", status=200, **fields):
        return self.get(urls.url(kind, Spot(REPO, rev, path), **fields), status)

    def search(self, query, status=200):
        return self.get(urls.search(query), status)

    def follow(self, response, text, status=200):
        return self.get(link(response, text), status)


def words(response):
    main = response.text.partition('<main id="main">')[2].partition("</main>")[0] or response.text
    return " ".join(unescape(re.sub(r"<[^>]+>", "", main)).split())


def links(response):
    found = re.findall(r'<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', response.text, re.DOTALL)
    for href, inside in found:
        text = " ".join(unescape(re.sub(r"<[^>]+>", "", inside)).split())
        yield text, urljoin(str(response.url), unescape(href))


def link(response, text):
    """The last one, since those in the code follow those in the tree."""
    return [href for label, href in links(response) if label == text and "#L" not in href][-1]


@pytest.fixture(scope="module")
def site(module_sources, tmp_path_factory, index_into, serving):
    data = tmp_path_factory.mktemp("served") / "data"
    checkout = module_sources.repository("pay", {})
    first = {"old_core.py": CORE, "user.py": USER, "gone/away.txt": "bygone\n"}
    commits = [checkout.commit(first, "Start")]
    files = {
        **{name: f"oddity {at}\n" for at, name in enumerate(ODD_NAMES)},
        **{f"many/m{at}.txt": f"plenty {at}\n" * 6 for at in range(25)},
        "old_core.py": None,
        "gone/away.txt": None,
        "core.py": CORE,
        "user.py": USER + "    charge(2)\n",
        "tests/test_core.py": "from core import charge\n" + "charge(0)\n" * 130,
        "README.md": "# Pay\n\n![logo](img/logo.png) [core](core.py)\n",
        "img/logo.png": PNG,
        "overloads.py": "@overload\ndef tip(a: int): ...\ndef tip(a):\n    pass\n",
        "latin.txt": b"caf\xe9\r\n",
        "wide.txt": "a" * 500_000 + " haystack " + "b" * 500_000,
        "twin/a.txt": "before\nduplicated\nafter\n",
        "twin/b.txt": "before\nduplicated\nafter\n",
        "notes.txt": "one\ntwo\n",
        ".gitattributes": "*.py diff=spy filter=spy\n",
    }
    outside = module_sources.folder("outside", {"secret.txt": "classified\n"})
    (checkout.path / "shortcut").symlink_to(outside.path / "secret.txt")
    commits.append(checkout.commit(files, "Rename the core\n\nIt was old."))
    checkout.git("switch", "--create", "team/fix")
    checkout.commit({"core.py": "\n\n" + CORE, "img/logo.png": None})
    checkout.git("switch", "main")
    checkout.write({"notes.txt": "one\nfresh\ntwo\n"})
    for driver in ("diff.spy.textconv", "diff.spy.command", "diff.external", "filter.spy.clean"):
        checkout.git("config", driver, f"touch {checkout.path.parent}/spied; cat")
    checkout.git("config", "blame.ignoreRevsFile", "not-there")
    index_into(data, checkout.path, "--name", REPO, "--branch", "team/*", "--symbols", "syntax")
    tall = "x\n" * 100_000 + "summit\n"
    folder = module_sources.folder("plain", {"in/secret.txt": "harmless\r\n", "tall.txt": tall})
    index_into(data, folder.path, "--symbols", "none")
    with serving(data) as client:
        yield Site(client, commits, checkout, folder)


@pytest.mark.parametrize("path", ODD_NAMES.values())
def test_a_file_with_an_odd_name_opens_from_results_on_every_kind_of_page(site, path):
    content = f"oddity {list(ODD_NAMES.values()).index(path)}"
    file = site.follow(site.search(f'"{content}"'), path)
    assert content in words(file)
    assert site.follow(file, "Raw").text == content + "\n"
    assert "Rename the core" in words(site.follow(file, "Blame"))
    assert "Rename the core" in words(site.follow(file, "History"))
    assert content in words(site.follow(file, "Permalink"))


def test_links_and_cards_stay_on_the_branch_being_read(site):
    file = site.follow(site.search("buy rev:team/fix"), "user.py")
    assert str(site.follow(file, "charge").url).endswith("/core.py?rev=team/fix#L3")
    assert "core.py:3" in words(site.get(link(file, "charge") + "&card=1"))
    assert str(site.follow(site.page("blob", "user.py"), "charge").url).endswith("/core.py#L1")
    symbol = site.follow(site.page("blob", "core.py", "team/fix"), "refund")
    assert all("rev=team/fix" in href for _, href in links(symbol) if "/r/" in href)


def test_a_folder_that_a_branch_has_emptied_is_not_listed(site):
    assert "img" in dict(links(site.page("tree")))
    assert "img" not in dict(links(site.page("tree", rev="team/fix")))
    site.page("tree", "img", "team/fix", status=404)


def test_a_commit_that_is_not_indexed_opens_from_git_and_says_so(site):
    old = site.commits[0]
    assert "bygone" in words(site.follow(site.page("tree", "gone", old), "away.txt"))
    file = site.page("blob", "old_core.py", old)
    assert "not indexed" in words(file)
    assert str(site.follow(file, "charge").url).endswith(f"old_core.py?rev={old}#L1")
    assert site.follow(file, "Raw").text == CORE
    assert "gone" in dict(links(site.get(urls.repository(REPO, old))))


def test_only_a_full_commit_id_reaches_git(site):
    blob = site.checkout.git("rev-parse", "HEAD:core.py")
    for rev in (blob, site.commits[0][:12], "HEAD~1", "--output=x", "main:core.py"):
        for kind in ("raw", "blob", "history", "blame"):
            site.page(kind, "user.py", rev, status=404)
        site.get(urls.commit(REPO, rev), 404)


@pytest.mark.parametrize(
    "path", ["%2e%2e%2foutside/secret.txt", "%2fetc", "a%00", "%5Cx00", "%5Cx2e"]
)
def test_a_path_that_no_tree_could_hold_is_not_found(site, path):
    for kind in ("raw", "blob", "tree", "history"):
        for rev in ("", site.commits[0]):
            site.get(f"{urls.repository(REPO)}/-/{kind}/{path}?rev={rev}", 404)


def test_history_follows_a_rename_and_a_diff_links_its_names(site):
    history = site.page("history", "core.py")
    assert re.search("Rename the core .* Start .* as old_core.py", words(history))
    commit = site.follow(history, "Rename the core")
    assert "It was old." in words(commit) and "old_core.py → core.py" in words(commit)
    assert "Not shown: binary" in words(commit)
    rest = site.follow(commit, "Next")
    assert "+ charge(2)" in words(rest)
    assert str(site.follow(rest, "charge").url).endswith(f"core.py?rev={site.commits[1]}#L1")
    assert "+def charge" in words(site.get(urls.commit(REPO, site.commits[0])))


def test_blame_tells_uncommitted_lines_apart_and_runs_no_driver(site):
    blame = words(site.page("blame", "notes.txt"))
    assert re.search("Rename the core Test 1one uncommitted 2fresh .*Rename.* 3two", blame)
    assert re.search(
        r"Start Test 1from.* Rename the core Test 6", words(site.page("blame", "user.py"))
    )
    site.page("history", "user.py")
    site.get(urls.commit(REPO, "team/fix"))
    assert not (site.checkout.path.parent / "spied").exists()
    assert "Permalink" not in words(site.page("blob", "notes.txt"))


def test_raw_gives_the_bytes_of_the_source(site):
    latin = site.page("raw", "latin.txt")
    assert (latin.content, latin.headers["content-type"]) == (b"caf\xe9\r\n", "text/plain")
    assert site.page("raw", "notes.txt").headers["content-type"] == "text/plain; charset=utf-8"
    assert site.page("raw", "notes.txt").text == "one\nfresh\ntwo\n"
    assert site.page("raw", "notes.txt", "main").text == "one\ntwo\n"
    image = site.page("raw", "img/logo.png")
    assert (image.content, image.headers["content-type"]) == (PNG, "image/png")
    assert "sandbox" in image.headers["content-security-policy"]
    assert "/-/raw/img/logo.png" in site.page("blob", "img/logo.png").text


def test_raw_never_follows_a_symbolic_link(site):
    assert "symbolic link" in words(site.page("blob", "shortcut"))
    site.page("raw", "shortcut", status=404)
    address = "/r/plain/-/raw/in/secret.txt"
    assert site.get(address).text == "harmless\r\n"
    (site.folder.path / "in").rename(site.folder.path / "was")
    (site.folder.path / "in").symlink_to(site.folder.path.parent / "outside")
    assert "classified" not in site.client.get(address).text


def test_a_link_from_a_page_that_is_out_of_date_is_refused_rather_than_misread(site):
    assert "reload" in words(site.page("blob", "user.py", v="000000", at="5:5", status=409))


def test_results_have_context_folded_copies_and_coverage(site):
    found = words(site.search("duplicated"))
    assert "1 before 2 duplicated 3 after Also in 1 identical file" in found
    assert "2 lines in 2 files" in found and "Not searched: 1 binary file" in found


def test_facets_narrow_pages_turn_and_a_file_opens_out(site):
    first = site.search("plenty OR duplicated")
    second = site.follow(first, "Next")
    names = [re.findall(r"many/m\d+", words(page)) for page in (first, second)]
    assert len(set(names[0] + names[1])) == len(names[0] + names[1]) == 25
    narrowed = site.follow(first, "many/ 25")
    assert "150 lines in 25 files" in words(narrowed)
    assert "152 lines" in words(site.follow(narrowed, r"path:/^many\//"))
    assert words(site.follow(first, "Show 2 more lines")).count(" plenty ") >= 6


def test_definitions_come_first_whatever_the_case_and_only_within_the_filters(site):
    assert re.search(r"core\.charge by name \d+ uses def charge", words(site.search("CHARGE")))
    assert "core.charge" not in words(site.search("charge path:user"))


def test_a_bad_query_points_at_its_place(site):
    assert "x /a<mark>(</mark>b/" in site.search("x /a(b/", 400).text


def test_every_example_on_the_front_page_finds_something(site):
    examples = [href for _, href in links(site.get("/")) if "/search?" in href]
    assert len(examples) >= 8
    for href in examples:
        assert 'class="box result"' in site.get(href).text, href


def test_a_symbols_page_pictures_its_callers_and_pages_through_its_uses(site):
    page = site.page("symbol", "core.py:charge")
    assert {"refund", "buy"} <= set(re.findall(r"<text [^>]*>(\w+)</text>", page.text))
    assert "1 to 100 of 135" in words(page)
    assert "101 to 135 of 135" in words(site.follow(page, "Next"))
    without_tests = words(site.follow(page, "Hide tests 131"))
    assert "4 lines in 2 files" in without_tests
    assert "on 135 lines" in words(page) and "on 135 lines" in without_tests
    site.page("symbol", "core.py:nothing", status=404)


def test_overloads_make_one_entry_in_the_outline(site):
    assert re.findall(r'data-lines="(.+?)"', site.page("blob", "overloads.py").text) == ["2 4"]


def test_a_repository_shows_its_readme_languages_and_most_used_symbols(site):
    page = site.get(urls.repository(REPO))
    assert f'src="{urls.url("raw", Spot(REPO, path="img/logo.png"))}"' in page.text
    assert "return amount" in words(site.follow(page, "core"))
    assert re.search(r"Python \d+\.\d%.* Most used symbols charge \d+", words(page))


def test_huge_lines_and_files_are_shown_whole_but_in_parts(site):
    assert len(site.search("haystack").text) < 20_000
    assert "998,010 more characters" in words(site.page("blob", "wide.txt"))
    hit = dict(links(site.search("summit")))["100001 summit"]
    assert 'id="L100001"' in site.get(hit).text
    assert 'id="L100001"' not in site.get("/r/plain/-/blob/tall.txt").text


def test_a_plain_folder_says_that_it_has_no_history(site):
    assert "plain folder" in words(site.get("/r/plain/-/history/", 404))


def test_pages_and_their_failures_forbid_all_but_our_own_files(site):
    for address, status in (("/", 200), ("/status", 200), ("/r/none", 404), ("/nowhere", 404)):
        response = site.get(address, status)
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert not re.search(r"<style| style=|<script(?![^>]* src=)", response.text)
    assert site.get("/api/nowhere", 404).json()["error"]["code"] == "not_found"
