"""`python endless.py FOLDER SECONDS ARGUMENTS...` is `waypost ARGUMENTS...` with that deadline.

A lookup of `pause`, and any search for it, runs until it is stopped. It makes the file `started` in
FOLDER, and at its end `stopped`.
"""

import sys
import time
from pathlib import Path

from symbols.navigator import Navigator
from symbols.stopping import in_time
from waypost.cli.main import run
from waypost.planner import search
from waypost.planner.plan import Plan

folder, search.DEFAULT_SECONDS = Path(sys.argv.pop(1)), float(sys.argv.pop(1))


def wait(is_stopped):
    if is_stopped():  # a call may go on to its next search
        return
    (folder / "started").touch()
    try:
        while not is_stopped():
            time.sleep(0.01)
    finally:
        (folder / "stopped").touch()


def endless(lookup):
    def look_up(navigator, asked, *rest):
        links = asked if isinstance(asked, list) else []
        names = [getattr(each, "symbol", each).name for each in links]
        if "pause" in names or asked == "pause":
            wait(in_time)
        return lookup(navigator, asked, *rest)

    return look_up


def page(plan, probe, paging, stop, quick=Plan.page):
    if "pause" in plan.query.source:
        wait(stop.is_set)
    return quick(plan, probe, paging, stop)


for name in ("references", "implementations", "callers", "callees", "hover", "containing"):
    setattr(Navigator, name, endless(getattr(Navigator, name)))
Plan.page = page
run()
