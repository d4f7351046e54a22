"""A data folder of an earlier day still opens, and a file from a later one is refused by name.

If a format has changed on purpose, raise its version or run fixtures/make_data_folder.py.
"""

import json
import struct
import tarfile
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed448 import Ed448PrivateKey

from waypost.corpus.data import DataFolder
from waypost.corpus.jobs import noted
from waypost.proof.signing import signed, signing_key

ARCHIVE = Path(__file__).parents[2] / "fixtures/data-folder.tar.xz"
NEWER = 99


@pytest.fixture(autouse=True)
def kept(tmp_path):
    """Its `data` is the data folder of the `waypost` fixture."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="tar")
    return tmp_path


def evidence(answer):
    return {match["evidence"] for result in answer["results"] for match in result["matches"]}


def test_the_kept_folder_answers_with_text_symbols_and_its_record(waypost, kept):
    repos = waypost.answer("status")["repos"]
    assert [(each["name"], each["symbols"], each["error"]) for each in repos] == [
        ("py-shapes", "precise", None),
        ("ts-queue", "syntax", None),
    ]
    assert waypost.paths("INCH case:yes -is:test") == ["src/shapes/units.py"]
    assert [waypost.paths(f"path:retry {rev}") for rev in ("", "rev:v1")] == [[], ["src/retry.ts"]]
    assert evidence(waypost.answer("def", "to_inches")) == {"precise"}
    assert evidence(waypost.answer("def", "Queue")) == {"syntactic"}
    assert "Convert a length" in waypost("hover", "to_inches").out
    assert waypost("verify", kept / "record.json").status == 0


def test_its_tokens_and_groups_still_decide_who_sees_what(waypost, kept, serving):
    tokens = json.loads((kept / "tokens.json").read_text())
    with serving(waypost.data) as server:
        assert server.get("/api/status").status_code == 401
        for user, name in (("granted", "py-shapes"), ("grouped", "ts-queue")):
            answer = server.get("/api/status", headers={"Authorization": f"Bearer {tokens[user]}"})
            assert [each["name"] for each in answer.json()["repos"]] == [name]


def test_it_can_be_updated_by_its_own_settings(waypost, sources, monkeypatch):
    for mirror in waypost.data.glob("mirrors/*"):
        name = json.loads((mirror / "waypost.json").read_text())["location"].rpartition("/")[2]
        sources.folder("", {}).git("clone", mirror, name)
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{sources.root}/.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "file:///no-such-folder/")
    queue = sources.folder("ts-queue", {})
    queue.commit({"src/later.ts": "export function later() {}\n"})
    queue.git("tag", "v2")
    assert waypost("index").status == 0
    assert waypost.hits("def", "later") == ["ts-queue:src/later.ts:1"]
    assert waypost.paths("path:later rev:v2") == ["src/later.ts"]
    assert evidence(waypost.answer("def", "to_inches")) == {"precise"}


def in_json(path):
    assert json.loads(path.read_text())["format"] == 1
    path.write_text(json.dumps({"format": NEWER, "all else": "may have changed"}))


def at_offset(offset):
    def raise_version(path):
        content = bytearray(path.read_bytes())
        assert 0 < struct.unpack_from("<I", content, offset)[0] < NEWER
        struct.pack_into("<I", content, offset, NEWER)
        path.write_bytes(content)

    return raise_version


# Each kind of file, how it gets a later version, and the commands that need it.
FORMATS = {
    "catalogue.json": (in_json, ["search a", "index", "remove ts-queue"]),
    "families/*/*.manifest": (in_json, ["search a", "index"]),
    "families/*/*.segment": (at_offset(-12), ["search a"]),
    "families/*/*.table": (at_offset(-12), ["search a"]),
    "families/*/*.routes": (at_offset(-12), ["def to_inches"]),
    "families/*/*.duckdb": (at_offset(-12), ["def to_inches", "def Queue"]),
    "seen.json": (in_json, ["status"]),
    "mirrors/*/waypost.json": (in_json, ["index"]),
    "access/store.json": (in_json, ["token list", "token create someone"]),
}


@pytest.mark.parametrize("pattern", FORMATS)
def test_a_newer_format_is_refused_and_left_as_it_is(waypost, pattern):
    raise_version, commands = FORMATS[pattern]
    paths = list(waypost.data.glob(pattern))
    for path in paths:
        raise_version(path)
    before = [path.read_bytes() for path in paths]
    for command in commands:
        ran = waypost(*command.split())
        assert (ran.status, ran.out) == (2, "")
        assert any(str(path) in ran.err for path in paths)
        assert f"format {NEWER}" in ran.err.replace("format version", "format")
    current = [(path, was) for path, was in zip(paths, before, strict=True) if path.exists()]
    assert current
    assert all(path.read_bytes() == was for path, was in current)


def test_no_kind_of_file_is_missing_from_these_tests(waypost):
    # The settings are the user's own, and a mirror is git's. The rest are empty, or tested below.
    others = ("waypost.toml", "mirrors/*/**/*", "locks/*", "access/closed", "keys/records.pem")
    others += ("families/*/*.spare",)
    known = {path for pattern in (*FORMATS, *others) for path in waypost.data.glob(pattern)}
    assert {path for path in waypost.data.rglob("*") if path.is_file()} <= known


@pytest.mark.parametrize("newer", ["manifest", "spare"])
def test_a_rebuild_does_not_take_a_newer_format_for_damage(waypost, newer):
    [manifest] = waypost.data.glob("families/*/*.manifest")
    [path] = waypost.data.glob(f"families/*/*.{newer}")
    in_json(path)
    if path != manifest:
        manifest.unlink()
    assert f"{path} was written by a newer Waypost" in waypost("index", "--rebuild").err


def test_a_newer_note_of_a_job_is_refused(waypost):
    with noted(DataFolder(waypost.data), ["ts-queue"], "parsing"):
        [path] = waypost.data.glob("jobs/*")
        in_json(path)
        assert f"{path} was written by a newer Waypost" in waypost("status").err


def test_a_newer_record_is_refused(waypost, kept):
    key = signing_key(DataFolder(waypost.data))
    (kept / "record.json").write_bytes(signed({"waypost_record": NEWER}, key))
    ran = waypost("verify", kept / "record.json")
    assert (ran.status, "newer Waypost" in ran.err) == (2, True)


def test_a_key_of_another_kind_is_refused(waypost):
    """PKCS #8 carries its own version, and names the algorithm."""
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    key = Ed448PrivateKey.generate().private_bytes(*form, serialization.NoEncryption())
    (waypost.data / "keys/records.pem").write_bytes(key)
    assert "records.pem is not an Ed25519 key" in waypost("public-key").err
