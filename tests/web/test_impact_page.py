"""The impact page, in Chromium against a real server."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

IMPACT = "/r/pay/-/impact"
BRANCH = f"{IMPACT}?range=main...times"
BAIT = "<img src=x onerror=alert(1)>"
BEFORE = "def retry(call):\n    return stale(call)\n\n\ndef stale(call):\n    return call()\n"
AFTER = "from pay.clock import pause\n\n\ndef retry(call, times):\n    return pause(times)\n"
CART = f"""from pay.backoff import retry

def buy():
    retry("{BAIT}")

def checkout():
    buy()
"""


@pytest.fixture(scope="module")
def server(module_sources, tmp_path_factory, index_into, serving):
    data = tmp_path_factory.mktemp("served") / "data"
    pay = module_sources.repository("pay", {"pay/__init__.py": "", "pay/backoff.py": BEFORE})
    pay.git("checkout", "-b", "times")
    clock = 'def pause(times):\n    """Waits a while."""\n'
    head = pay.commit({"pay/backoff.py": AFTER, "pay/clock.py": clock, BAIT: "Notes\n"})
    pay.git("update-ref", "refs/pull/7/head", head)
    pay.git("checkout", "-b", "wide", "main")
    pay.commit({f"a/m{n}.py": f"def f{n}(): ...\n" for n in range(60)} | {"pay/backoff.py": AFTER})
    pay.git("checkout", "-b", "listed", "main")
    pay.commit({"pay/backoff.py": BEFORE.replace("call()", "call() or 0")})
    pay.git("checkout", "main")
    shop = module_sources.repository("shop", {"cart.py": CART, "CODEOWNERS": "* @acme/shop\n"})
    index_into(data, pay.path, "--symbols", "syntax", "--branch", "listed")
    index_into(data, shop.path, "--symbols", "syntax")
    with serving(data) as client:
        yield client


def name(page, side, text):
    return page.locator(f".diff .{side} a[data-g]", has_text=re.compile(f"^{text}$")).last


def test_without_scripts_a_request_leads_to_the_site_that_it_breaks(server, visiting):
    with visiting(server, java_script_enabled=False) as page:
        page.goto("/r/pay")
        page.get_by_role("link", name="Impact").click()
        page.get_by_label("or merge request").fill("#7")
        page.get_by_role("button", name="Show").click()
        expect(page.locator("h1")).to_have_text("1 site will break")
        expect(page.locator(".picture a")).to_contain_text(["checkout", "buy", "retry"])
        expect(page.locator(".pair", has_text="Notes")).to_contain_text("Not analysed")
        expect(page.locator(".around")).to_contain_text("@acme/shop")
        page.locator(".change .more", has_text="use and 1 further caller").click()
        expect(page.locator(".change")).to_contain_text("through cart.buy")
        page.locator(".users", has_text="shop").locator(".site.breaks").click()
        expect(page.locator(":target")).to_contain_text(f'retry("{BAIT}")')


def test_names_on_both_sides_have_cards_and_lead_to_their_own_end(server, visiting):
    with visiting(server) as page:
        page.goto(BRANCH)
        name(page, "added", "pause").hover()  # which another file of the change defines
        expect(page.locator(".card")).to_contain_text("Waits a while.")
        name(page, "added", "pause").click()
        expect(page.locator(":target")).to_contain_text("def pause(times):")
        page.goto(BRANCH)
        page.locator(".diff .removed", has_text="return stale").get_by_text("stale").click()
        expect(page.locator(":target")).to_contain_text("def stale(call):")


@pytest.mark.parametrize(
    ("url", "scheme", "width"),
    [(BRANCH, "light", 1400), (BRANCH, "dark", 390), (IMPACT, "dark", 390)],
)
def test_the_page_is_accessible_and_fits_its_window(server, visiting, url, scheme, width):
    with visiting(server, color_scheme=scheme, viewport={"width": width, "height": 800}) as page:
        page.goto(url)
        found = Axe().run(page)
        assert not found.violations_count, found.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_branch_and_a_commit_link_to_their_impact(server):
    for url in ("/r/pay?rev=listed", "/r/pay/-/commit/listed"):
        link = re.search(r'href="(/r/pay/-/impact[^"]*)"', server.get(url).text)[1]
        assert "1 symbol changed in 1 file" in server.get(link).text


def test_a_wide_change_is_paged_with_its_most_serious_file_first(server):
    pages = [server.get(f"{IMPACT}?range=main...wide&part={part}").text for part in range(3)]
    files = [re.findall(r"<h2>\s*<a href=\"/r/pay/-/blob/([^?]+)", text) for text in pages]
    assert list(map(len, files)) == [25, 25, 11] and files[0][0] == "pay/backoff.py"
    assert len({path for some in files for path in some}) == 61


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ("range=main...nowhere", 404, "no revision"),
        ("mr=8", 404, "no merge request 8"),
        ("range=main...times&symbol=x", 404, "no symbol named"),
        ("range=main...times&part=9", 404, "no page 10"),
        ("range=main...times&depth=99", 400, "depth"),
        ("range=main...main", 200, "No file differs"),
    ],
)
def test_a_mistake_is_explained_beside_the_form(server, query, status, words):
    answer = server.get(f"{IMPACT}?{query}")
    assert answer.status_code == status and words in answer.text and "chooser" in answer.text


def test_a_pinned_consumer_is_shown_with_what_an_upgrade_breaks(
    sources, tmp_path, index_into, serving
):
    files = {"pyproject.toml": '[project]\nname = "pay"', "pay/__init__.py": ""}
    pay = sources.repository("pay", files | {"pay/backoff.py": BEFORE})
    pay.git("checkout", "-b", "times")
    pay.commit({"pay/backoff.py": AFTER})
    pay.git("checkout", "main")
    shop = sources.repository("shop", {"cart.py": CART, "requirements.txt": "pay==1.0\n"})
    index_into(tmp_path / "data", pay.path, shop.path, "--symbols", "syntax")
    with serving(tmp_path / "data") as client:
        page = client.get(BRANCH).text
    assert "No break found; a pinned version shields 1 site" in page
    assert "Pinned to pay ==1.0; it will break on an upgrade" in page
