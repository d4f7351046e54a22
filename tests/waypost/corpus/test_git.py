"""Repositories of every kind, and checkouts as they are on disk."""

import shutil

import pytest

from waypost.corpus import git_objects, git_source

FILES = {"a.py": "alpha\n", "lib/b.py": "beta\n"}


@pytest.fixture(autouse=True, params=["_AtFirst", "_for_much_work"])
def _by_command_and_in_process(request, monkeypatch):
    monkeypatch.setattr(git_source, "open_objects", getattr(git_objects, request.param))


def test_tags_are_followed_and_a_broken_ref_harms_no_other(waypost, sources):
    code = sources.repository("code", FILES)
    code.git("tag", "--message", "One", "v1")
    code.git("tag", "--message", "Nested", "v2", "v1")
    code.git("tag", "v3", "HEAD:a.py")
    code.commit({"a.py": "omega\n"})
    for broken in ({}, {".git/refs/heads/stable": "1" * 40 + "\n"}):
        waypost.index(code.write(broken), "--branch", "v*")
        found = waypost.search("(alpha OR omega) rev:*", "--all")["results"]
        assert {each["rev"] for each in found} == {"main", "v1", "v2"}


def test_many_small_reads_do_not_each_start_git(sources, monkeypatch):
    code, started = sources.repository("code", {"a": "alpha"}), []
    real = git_objects.start_git
    monkeypatch.setattr(
        git_objects, "start_git", lambda *a, **k: started.append(a) or real(*a, **k)
    )
    objects, blob = git_objects._AtFirst(str(code.path)), code.git("rev-parse", "HEAD:a")
    assert [list(objects.read([blob])) for _ in range(50)] == [[b"alpha"]] * 50
    assert 0 < len(started) <= 10


def test_a_force_push_leaves_only_the_new_text(waypost, sources):
    origin = sources.repository("origin", FILES)
    bare = sources.clone(origin, "code.git", "--bare")
    waypost.index(bare)
    origin.write({"a.py": "omega\n"}).git("commit", "--all", "--amend", "--no-edit")
    origin.git("push", "--force", bare.path, "main")
    bare.git("gc", "--prune=now")
    waypost.index(bare)
    assert (waypost.hits("search", "alpha"), waypost.hits("search", "omega")) == (
        [],
        ["code:a.py:1"],
    )


@pytest.mark.parametrize("kind", ["shallow", "sparse", "worktree", "sha256", "no-commits"])
def test_every_kind_of_checkout_is_searchable(waypost, sources, kind):
    origin = sources.repository("origin", FILES)
    origin.commit({"c.py": "gamma\n"})
    match kind:
        case "shallow" | "sparse":
            source = sources.clone(origin, "code", "--depth=1" if kind == "shallow" else "--sparse")
        case "worktree":
            origin.git("worktree", "add", "-b", "topic", source := sources.root / "code")
        case "sha256":
            source = sources.repository("code", FILES, "--object-format=sha256")
        case "no-commits":
            source = sources.repository("code", {}).write(FILES)
    waypost.index(source)
    assert waypost.paths("alpha OR beta") == ["a.py", "lib/b.py"]
    assert waypost.search("alpha")["coverage"]["complete"]


def test_a_partial_clone_names_what_it_lacks_and_fetches_nothing(waypost, sources):
    origin = sources.repository("origin", FILES)
    origin.git("config", "uploadpack.allowFilter", "true")
    clone = sources.clone(origin, "code", "--filter=blob:none", "--sparse")
    objects = sorted(clone.path.glob(".git/objects/**/*"))
    waypost.index(clone)
    coverage = waypost.search("alpha")["coverage"]
    assert (coverage["matched"]["files"], coverage["complete"]) == (1, False)
    assert waypost.paths("is:unreadable") == ["lib/b.py"]
    assert sorted(clone.path.glob(".git/objects/**/*")) == objects

    clone.git("sparse-checkout", "disable")
    waypost.index(clone)
    assert waypost.search("beta rev:main")["coverage"]["matched"]["files"] == 1


def test_a_submodule_that_cannot_be_reached_is_a_reported_gap(waypost, sources):
    parent = sources.repository("code", FILES)
    parent.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},deps/gone")
    parent.git("commit", "--message", "Add a submodule")
    waypost.index(parent)
    coverage = waypost.search("alpha")["coverage"]
    assert coverage["matched"]["files"] == 1
    assert (coverage["complete"], coverage["skipped"]) == (
        False,
        [{"reason": "submodule", "files": 1}],
    )


def test_a_file_can_become_a_folder_and_back(waypost, sources):
    code = sources.repository("code", {"x": "one"})
    for files, paths in (({"x": None, "x/y": "one"}, ["x/y"]), ({"x": "one"}, ["x"])):
        shutil.rmtree(code.path / "x", ignore_errors=True)
        code.commit(files)
        waypost.index(code)
        assert waypost.paths("one rev:main") == paths


def test_revisions_are_the_default_releases_and_those_asked_for(waypost, sources):
    origin = sources.repository("origin", FILES)
    for branch in ("release/1", "team/fix", "idle"):
        origin.git("checkout", "-b", branch, "main")
        origin.commit({"a.py": f"alpha {branch}\n", "lib/b.py": None})
    origin.git("tag", "v1", "idle")
    origin.git("checkout", "main")
    waypost.index(sources.clone(origin, "code.git", "--bare"), "--branch", "team/*")
    waypost.index("code", "--branch", "v1")

    def revisions(query):
        return sorted(result["rev"] for result in waypost.search(query, "--all")["results"])

    assert revisions("alpha") == revisions("beta rev:*") == ["main"]
    assert revisions("alpha rev:*") == ["main", "release/1", "team/fix", "v1"]
    assert revisions("alpha -rev:main -rev:v1") == ["release/1", "team/fix"]
    assert revisions("(fix rev:team/fix) OR beta") == ["main", "team/fix"]
    assert revisions(f"idle rev:{origin.git('rev-parse', 'v1')[:8]}") == ["v1"]


def test_a_checkout_is_searched_as_it_is_on_disk(waypost, sources):
    code = sources.repository("code", FILES | {".gitignore": "*.log\n", "same.py": "kept\n"})
    waypost.index(code)
    code.git("mv", "lib/b.py", "lib/c.py")
    code.write({"a.py": "omega\n", "new.py": "omega\n", "run.log": "omega\n", "same.py": "kept\n"})
    assert waypost.paths("alpha") == []
    assert waypost.paths("omega OR beta") == ["a.py", "lib/c.py", "new.py"]
    assert waypost.search("kept")["coverage"]["uncommitted_files"] == 4
    assert waypost.paths("alpha OR beta rev:main") == ["lib/b.py"]


def test_a_commit_made_since_indexing_is_searched_and_not_called_uncommitted(waypost, sources):
    code = sources.repository("code", FILES)
    waypost.index(code)
    code.git("checkout", "-b", "topic")
    commit = code.commit({"a.py": "omega\n"})
    [result] = waypost.search("omega")["results"]
    assert (result["rev"], result["commit"], result["labels"]) == ("topic", commit, [])


def test_reading_a_checkout_runs_none_of_its_programs(waypost, sources, tmp_path):
    code = sources.repository("code", FILES | {".gitattributes": "* filter=spy\n"})
    for setting in ("core.fsmonitor", "filter.spy.clean"):
        code.git("config", setting, f"touch {tmp_path}/ran; cat")
    code.write({"a.py": "omega\n"})
    index = (code.path / ".git/index").read_bytes()
    waypost.index(code)
    assert waypost.paths("omega") == ["a.py"]
    assert not (tmp_path / "ran").exists()
    assert (code.path / ".git/index").read_bytes() == index


def test_a_checkout_that_has_gone_is_searched_as_last_indexed(waypost, sources):
    code = sources.repository("code", FILES)
    waypost.index(code)
    shutil.rmtree(code.path)
    coverage = waypost.search("alpha")["coverage"]
    assert coverage["matched"]["files"] == 1
    assert "not as on disk" in coverage["degraded"][0]["message"]


def test_the_command_that_adds_a_revision_is_safe_to_paste(waypost, sources):
    waypost.index(sources.repository("my code", {"a": "one"}))
    [gap] = waypost.search("one rev:a;b*")["coverage"]["degraded"]
    assert "`waypost index 'my code' --branch 'a;b*'`" in gap["message"]


@pytest.mark.parametrize("options", [(), ("--exhaustive",)])
def test_a_folder_inside_a_checkout_keeps_its_ignored_files_private(waypost, sources, options):
    files = {".gitignore": ".env\nbuild/\n", "app/a.py": "key\n"}
    private = ("app/.env", "app/new/.env", "app/build/b.py", "build/lib/c.py")
    code = sources.repository("code", files).write(dict.fromkeys((*private, "app/new/d"), "key\n"))
    waypost.index(code.path / "app", code.path / "build/lib")
    found = waypost.hits("search", "key", *options or ["--all"])
    assert sorted(found) == ["app:a.py:1", "app:new/d:1", "lib:c.py:1"]
