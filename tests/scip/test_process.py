import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from scip.errors import IndexerError
from scip.indexers.process import Budget, execute, find_program
from scip.indexers.project import Limits

WITH_CHILD = ["sh", "-c", "sleep 60 & echo $!; wait"]


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 10
        while psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.01)
    return True


def test_output_and_status_are_kept(tmp_path):
    script = r"printf 'one\n\033[31mError: t'; sleep 0.1; printf 'wo\n' >&2; printf end; exit 3"
    ended = execute(["sh", "-c", script], tmp_path, os.environ, Budget("x"))
    assert ended.lines == ("one", "Error: two", "end")
    assert ended.summary() == "exit status 3: Error: two"


def test_the_time_limit_ends_the_whole_group(tmp_path):
    children = []
    with pytest.raises(IndexerError, match="slow was stopped after 1 seconds"):
        execute(WITH_CHILD, tmp_path, os.environ, Budget("slow", Limits(1)), children.append)
    assert has_ended(*children)


def test_an_interrupt_ends_the_whole_group(tmp_path):
    def on_line(line):
        raise KeyboardInterrupt(line)

    with pytest.raises(KeyboardInterrupt) as interrupt:
        execute(WITH_CHILD, tmp_path, os.environ, Budget("x"), on_line)
    assert has_ended(*interrupt.value.args)


def test_a_child_left_behind_by_a_finished_program_is_ended(tmp_path):
    ended = execute(["sh", "-c", "sleep 60 & echo $!"], tmp_path, os.environ, Budget("x"))
    assert ended.status == 0
    assert has_ended(*ended.lines)


def test_the_group_ends_when_waypost_is_killed():
    script = (
        "import os; from scip.indexers.process import *\n"
        f"execute({WITH_CHILD}, '/', os.environ, Budget('x'), print)"
    )
    with subprocess.Popen([sys.executable, "-u", "-c", script], stdout=subprocess.PIPE) as waypost:
        child = waypost.stdout.readline()
        waypost.kill()
    assert has_ended(child)


def test_the_memory_limit_counts_child_processes(tmp_path):
    hog = "import time; held = b'x' * (100 << 20); time.sleep(60)"
    command = ["sh", "-c", '"$0" -c "$1" & wait', sys.executable, hog]
    with pytest.raises(IndexerError, match="more than 50 MB"):
        execute(command, tmp_path, os.environ, Budget("x", Limits(30, 50 << 20)))


def test_programs_are_not_taken_from_a_repository(tmp_path, program, monkeypatch):
    folder = program("node", "").parent
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules/.bin").symlink_to(folder)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", f":.:{tmp_path}/node_modules/.bin")
    assert find_program("node") is None
