"""What people do in a browser, done in Chromium against a real server."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

BEDS = "/r/garden/-/blob/garden/beds.py"
BASE = "/r/shapes/-/blob/src/shapes/base.py"
FIGURES = "/r/shapes/-/blob/src/shapes/figures.py"
LONG = "/r/notes/-/blob/long.py"
BAIT = "<img src=x onerror=window.bitten=1><script>window.bitten=1</script>"


@pytest.fixture(scope="module")
def server(module_sources, tmp_path_factory, index_into, serving):
    data = tmp_path_factory.mktemp("served") / "data"
    for name in ("shapes", "garden"):
        source = module_sources.fixture(f"py-{name}")
        index_into(data, source.path, "--name", name, "--scip", module_sources.scip(f"py-{name}"))
    files = {
        "README.md": "# Notes\n\nSee [the code](short.py).\n\n```python\nx = 1\n```\n",
        "short.py": "def greet():\n    pass\n" + "\n" * 400 + "greet()\n",
        "long.py": "def step(x):\n    return x\n" + "step(1)\n" * 12_000,
        "a/one.py": "class One:\n    def twin(self): ...\n",
        "a/two.py": "class Two:\n    def twin(self): ...\n",
        "a/three.py": "def call(thing):\n    thing.twin()\n    thing.only()\n",
        "a/four.py": "class Four:\n    def only(self, n):\n"
        f"        raise OSError(f'the disk is full after {{n}} writes {BAIT}')\n",
        "crowd.py": "".join(f"class C{n}:\n    def common(self): ...\n" for n in range(200))
        + "lambda thing: thing.common()\n",
        "java/com/acme/Deep.java": "class Deep {}\n",
        "bait.md": f"{BAIT}\n\n![far](http://127.0.0.1:9/x.png) [go](javascript:bitten=1)\n",
        "bait.html": BAIT,
        "bait.svg": '<svg xmlns="http://www.w3.org/2000/svg"><script>bitten=1</script></svg>',
        "bait.py": f'def bait():\n    """{BAIT}"""\n\nbait()\n',
        "<img src=x onerror=window.bitten=1>": "",
    }
    notes = module_sources.repository("notes", {})
    notes.commit({"sum.py": "total = add(one, two)\n"})
    notes.commit(files | {"sum.py": "total = add(one, three)\n"}, BAIT)
    index_into(data, notes.path, "--symbols", "syntax")
    with serving(data) as client:
        yield client


@pytest.fixture
def page(server, visiting):
    with visiting(server, viewport={"width": 1400, "height": 800}) as page:
        yield page


def name(page, line, text):
    return page.locator(f"#L{line} a[data-g]", has_text=re.compile(f"^{text}$")).first


def ending(text):
    return re.compile(re.escape(text) + "$")


@pytest.mark.parametrize("scripts", [True, False])
def test_a_search_leads_to_a_file_and_a_name_to_its_definition(server, visiting, scripts):
    with visiting(server, java_script_enabled=scripts) as page:
        page.goto("/")
        page.fill("#query", '"class Triangle"')
        page.press("#query", "Enter")
        expect(page.locator(".coverage summary")).to_contain_text("1 line in 1 file")
        page.locator(".hit", has_text="class Triangle").click()
        expect(page).to_have_url(ending(f"{BEDS}#L7"))
        name(page, 7, "Shape").click()
        expect(page).to_have_url(ending(f"{BASE}#L4"))
        expect(page.locator(":target")).to_contain_text("class Shape(ABC):")
        name(page, 4, "Shape").click()
        expect(page.locator(".uses .hit", has_text="class Triangle")).to_contain_text("precise")


def test_results_follow_typing_and_suggestions_finish_words(page):
    page.goto("/")
    page.keyboard.type("to_inc")
    expect(page.locator(".result mark").first).to_have_text("to_inc")
    page.get_by_role("option", name="to_inches").click()
    expect(page.locator(".definitions")).to_contain_text("shapes.units.to_inches")
    page.keyboard.type("repo:ga")
    expect(page.get_by_role("option")).to_have_text(["repo:garden"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".result .repo")).to_have_text(["garden"])
    page.go_back()
    expect(page.locator("h1")).to_have_text("Search 3 repositories")


def test_keys_move_through_results_and_back_returns_to_the_same_one(page):
    page.goto("/search?q=area")
    for key in "jjjk":
        page.keyboard.press(key)
    second = page.locator("main [data-step]").nth(1)
    expect(second).to_be_focused()
    target = second.get_attribute("href")
    page.keyboard.press("Enter")
    expect(page).to_have_url(ending(target))
    page.go_back()
    expect(second).to_be_focused()
    page.keyboard.press("/")
    expect(page.locator("#query")).to_be_focused()


def test_a_card_describes_a_name_and_its_other_uses_light_up(page):
    page.goto(BEDS)
    name(page, 7, "Shape").hover()
    card = page.locator(".card")
    for fact in ("class Shape(ABC)", "A closed figure in the plane.", "precise", "uses"):
        expect(card).to_contain_text(fact)
    expect(page.locator("#L19 .lit")).to_have_text("Shape")
    page.keyboard.press("Escape")
    expect(card).to_have_count(0)


def test_the_panel_lists_uses_by_repository_and_stays_open_as_they_are_followed(page):
    page.goto(FIGURES)
    name(page, 7, "Circle").click()
    panel = page.locator("#panel")
    expect(panel.locator("h3")).to_contain_text(["shapes", "garden"])
    expect(panel).to_contain_text("test_figures.py")
    panel.get_by_text("Hide tests").click()
    expect(panel).not_to_contain_text("test_figures.py")
    panel.get_by_text("Callers").click()
    expect(panel.locator(".hit")).to_have_count(1)
    panel.locator(".hit", has_text="Round(").click()
    expect(page).to_have_url(ending(f"{BEDS}#L25"))
    expect(panel.locator(".hit[aria-current]")).to_contain_text("Round(")
    page.go_back()
    expect(panel.locator(".tabs [aria-current]")).to_have_text("Callers")


def test_the_keyboard_alone_reaches_a_name_its_uses_and_its_definition(page):
    page.goto(f"{BEDS}#L6")
    for key in ("j", "Tab", "Tab", "r"):
        page.keyboard.press(key)
    expect(page.locator("#panel h2")).to_have_text("Shape")
    page.keyboard.press("Escape")
    expect(name(page, 7, "Shape")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page).to_have_url(ending(f"{BASE}#L4"))


def test_a_link_by_name_looks_different_and_a_tie_is_left_to_the_reader(page):
    page.goto(BEDS)
    expect(name(page, 7, "Shape")).to_have_css("text-decoration-style", "solid")
    page.goto("/r/notes/-/blob/a/three.py")
    expect(name(page, 2, "twin")).to_have_css("text-decoration-style", "dotted")
    name(page, 2, "twin").click()
    expect(page.locator(".card")).to_contain_text("by name")
    page.locator(".card a", has_text="Two.twin").click()
    expect(page).to_have_url(ending("a/two.py#L2"))


@pytest.mark.parametrize("scripts", [True, False])
def test_a_lone_guess_is_offered_and_not_followed(server, visiting, scripts):
    with visiting(server, java_script_enabled=scripts) as page:
        page.goto("/r/notes/-/blob/a/three.py")
        name(page, 3, "only").click()
        expect(page.get_by_text("Only the name fits")).to_be_visible()
        page.locator(".symbols a", has_text="Four.only").click()
        expect(page).to_have_url(ending("a/four.py#L2"))


def test_uses_that_could_not_be_linked_are_told_without_opening_the_coverage(page):
    page.goto("/r/notes/-/symbol/crowd.py:C0.common")
    expect(page.locator(".uses .notice")).to_contain_text("could not be linked")


def test_a_pasted_error_message_leads_to_the_line_that_prints_it(page):
    page.goto("/search?q=OSError: the disk is full after 31 writes")
    expect(page.locator(".coverage summary")).to_contain_text("No matches")
    expect(page.locator(".likely")).to_contain_text(BAIT)
    page.locator(".likely a", has_text="Four.only").click()
    expect(page).to_have_url(ending("a/four.py#L3"))
    for query in ("the disk is full repo:garden", "disk OR full OR writes", '"the disk is full"'):
        page.goto(f"/search?q={query}")
        expect(page.locator(".likely")).to_have_count(0)


def test_the_tree_joins_folders_that_hold_only_the_next(page):
    page.goto("/r/notes/-/blob/java/com/acme/Deep.java")
    expect(page.locator('.tree [aria-expanded="true"]')).to_have_text(["java/com/acme"])


def test_a_range_of_lines_becomes_a_permalink(page):
    page.goto(BEDS)
    page.click("#L7 .no")
    page.click("#L10 .no", modifiers=["Shift"])
    page.keyboard.press("y")
    expect(page).to_have_url(re.compile(r"beds\.py\?rev=[0-9a-f]{40}#L7-L10$"))
    page.reload()
    expect(page.locator(".chosen")).to_have_count(4)
    page.keyboard.press("b")
    expect(page).to_have_url(re.compile(r"/blame/.*#L7-L10$"))


def test_back_returns_to_where_a_name_was_clicked(page):
    page.goto("/r/notes/-/blob/short.py")
    page.keyboard.press("End")
    expect(page.locator("#L403")).to_be_in_viewport()
    name(page, 403, "greet").click()
    expect(page.locator("#L1")).to_be_in_viewport()
    page.go_back()
    expect(page.locator("#L403")).to_be_in_viewport()


def test_the_finder_takes_scattered_letters_and_the_tree_unfolds_in_place(page):
    page.goto(BASE)
    page.keyboard.press("t")
    page.keyboard.type("tinch")
    page.keyboard.press("Enter")
    expect(page).to_have_url(ending("units.py#L14"))
    page.locator(".tree a", has_text="tests").click()
    page.locator(".tree a", has_text="test_figures.py").click()
    expect(page).to_have_url(ending("tests/test_figures.py"))


@pytest.mark.parametrize("scripts", [True, False])
def test_a_very_long_file_gets_its_links_where_it_is_read(server, visiting, scripts):
    with visiting(server, java_script_enabled=scripts) as page:
        page.goto(f"{LONG}#L9001")
        expect(page.locator("#L9001")).to_be_in_viewport()
        if not scripts:
            page.locator('[data-plain="9001"] .light-up').click()
        expect(page.locator("#L5000 a")).to_have_count(0)
        name(page, 9001, "step").click()
        expect(page).to_have_url(ending("#L1"))


def test_a_diff_marks_the_words_that_changed(page):
    page.goto("/r/notes/-/commit/main")
    marked = "[...CSS.highlights].map(([name, ranges]) => [name, ...[...ranges].map(String)])"
    assert page.evaluate(marked) == [["removed", "two"], ["added", "three"]]


def test_the_chosen_theme_outlasts_the_page(page):
    page.goto("/status")
    page.click("#theme")
    page.goto("/repositories")
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 20, 24)")


def test_nothing_in_a_repository_runs_or_loads(server, page):
    for path in ("blob/bait.md", "blob/bait.svg", "raw/bait.html", "history/", "commit/main"):
        page.goto(f"/r/notes/-/{path}")
        assert page.evaluate("window.bitten") is None
    page.goto("/r/notes/-/blob/bait.py")
    name(page, 4, "bait").hover()
    expect(page.locator(".card")).to_contain_text(BAIT)
    assert page.evaluate("window.bitten") is None
    # Opened by itself, the picture's script is refused, which the other tests count as a fault.
    alone = page.context.new_page()
    alone.goto("/r/notes/-/raw/bait.svg")
    assert alone.evaluate("window.bitten") is None


@pytest.mark.parametrize(
    ("scheme", "width", "addresses"),
    [
        ("light", 1400, ["/", "/search?q=Shape", "/r/notes", "/status", "/r/garden/-/commit/main"]),
        ("dark", 1400, ["/search?q=refs:area", f"{BASE}:Shape".replace("blob", "symbol")]),
        ("light", 390, ["/search?q=the disk is full"]),
        ("dark", 390, ["/search?q=/(/", "/r/shapes/-/history/", BASE.replace("blob", "blame")]),
    ],
)
def test_pages_fit_the_screen_and_pass_axe(server, visiting, scheme, width, addresses):
    def check(page):
        assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url
        found = Axe().run(page)
        assert not found.violations_count, page.url + found.generate_report()

    size = {"width": width, "height": 800}
    with visiting(server, color_scheme=scheme, viewport=size) as page:
        for address in addresses:
            page.goto(address)
            check(page)
        page.goto(f"{BEDS}#L7")
        name(page, 7, "Triangle").click()
        expect(page.locator("#panel .hit").first).to_be_visible()
        name(page, 2, "Shape").hover()
        expect(page.locator(".card")).to_contain_text("closed figure")
        check(page)
