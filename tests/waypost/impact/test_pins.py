"""A consumer that stays on an older release is told apart from one that the merge breaks."""

import json

import pytest

from waypost.corpus.data import DataFolder
from waypost.impact.pins import Pins
from waypost.planner.reader import Reader


def pyproject(name, *lines):
    return {"pyproject.toml": "\n".join(["[project]", f'name = "{name}"', *lines])}


def python(wanted):
    return pyproject("shop", f'dependencies = ["other==1", "Pay_Kit{wanted}"]')


def npm(wanted, **more):
    return {"package.json": json.dumps({"name": "shop", "dependencies": {"pay": wanted}} | more)}


def cargo(wanted):
    return {"Cargo.toml": f'[package]\nname = "shop"\n[dependencies]\npay = {wanted}\n'}


LIBRARY = {
    **pyproject("pay-kit", 'dynamic = ["version"]'),
    "pay/__init__.py": '__version__ = "1.4.2"\n',
    "pay/backoff.py": "def retry(call): ...\n",
    "package.json": '{"name": "pay", "version": "1.4.2"}',
    "Cargo.toml": '[package]\nname = "pay"\nversion = "1.4.2"\n',
}
UV_SOURCE = '[tool.uv.sources]\npay-kit = {path = "../pay"}'
CASES = [
    *(("py", python(each), True) for each in ("==1.4.2", "==1.0", "<1.4", "<=1.4.2", "~=1.3.0")),
    *(("py", python(each), False) for each in ("", ">=1", "==1.*", "<2", "~=1.4.0", ">3,<4")),
    ("py", {"requirements.txt": "pay-kit==1.4.2  # why\n"}, True),
    ("py", python("==1.5.0"), False),  # it may be the release that carries the change
    ("py", {"requirements.txt": 'pay-kit==1.0; os_name=="nt"\npay-kit; os_name!="nt"'}, False),
    ("py", pyproject("shop", 'dependencies = ["pay-kit==1"]', UV_SOURCE), False),
    ("rs", cargo('"=1.4.2"\n[patch.crates-io]\npay = {path = "../pay"}'), False),
    ("py", {"README": "no manifest"}, False),
    *(("ts", npm(each), True) for each in ("1.4.2", "^0.9.0", "~1.3.0")),
    *(("ts", npm(each), False) for each in ("^1.0.0", "*", "workspace:*", "^0.9.0 || ^1.0.0")),
    ("ts", npm("^2.0.0"), False),  # the library's own version is stale
    ("ts", npm("1.4.2", peerDependencies={"pay": ">=1"}), False),
    *(("rs", cargo(each), True) for each in ('"=1.4.2"', '"0.9"', '{version = ">= 1, < 1.3"}')),
    *(("rs", cargo(each), False) for each in ('"1.4.2"', '{version = "0.9", path = "../pay"}')),
]


def test_a_range_is_a_pin_if_it_admits_no_later_release(waypost, sources):
    files = {
        f"{number}/{name}": text
        for number, (_, manifests, _) in enumerate(CASES)
        for name, text in manifests.items()
    }
    for name, content in (("pay", LIBRARY), ("shop", files)):
        assert waypost("index", sources.folder(name, content).path, "--symbols", "none").status == 0
    view = Reader(DataFolder(waypost.data)).ask(lambda view: view)
    pins, shop = Pins(view.snapshot("pay"), view.snapshot("pay")), view.snapshot("shop")
    found = [
        (kind, manifests, bool(pins.of(f"pay/backoff.{kind}", shop, f"{number}/src/a.{kind}")))
        for number, (kind, manifests, _) in enumerate(CASES)
    ]
    assert found == CASES


@pytest.mark.parametrize(("wanted", "version"), [("==1.4.2", "1.4.2"), ("<2", "2.0.0")])
def test_a_pinned_consumer_is_reported_but_fails_nothing(waypost, sources, wanted, version):
    pay = sources.repository("pay", LIBRARY)
    use = {"cart.py": "from pay.backoff import retry\nretry(print)\n"}
    shop = sources.repository("shop", python(wanted) | use)
    assert waypost("index", pay.path, shop.path, "--symbols", "syntax").status == 0
    (pay.path / "pay/backoff.py").write_text("def retry(call, times): ...\n")
    (pay.path / "pay/__init__.py").write_text(f'__version__ = "{version}"\n')
    ran = waypost("impact", "pay", "--json", "--fail-on", "breaking")
    answer = json.loads(ran.out)
    assert (ran.status, answer["summary"]["breaking"], answer["summary"]["pinned"]) == (0, 0, 1)
    site = answer["changes"][0]["references"][0]
    assert (site["line"], site["breaks"], site["pinned"]) == (2, False, f"pay-kit {wanted}")
    for format in ("text", "markdown"):
        report = waypost("impact", "pay", "--format", format).out
        assert "a pinned version shields 1 site" in report
        assert "it will break on an upgrade" in report and wanted in report
