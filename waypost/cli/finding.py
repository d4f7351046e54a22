"""`find`."""

import sys
from argparse import Namespace

from waypost.cli.reading import ask
from waypost.cli.terminal import plain, print_json, say
from waypost.corpus.decoding import decode
from waypost.planner.briefs.layout import Asked
from waypost.planner.finding import find as planner


def find(options: Namespace) -> int:
    question = " ".join(options.question)
    if question == "-":
        question = decode(sys.stdin.buffer.read()).text
    page = Asked(options.budget, options.cursor)
    answer, text = ask(options, lambda view: planner.find(view, question, page, options.scope))
    if options.json:
        print_json(answer)
    else:
        for line in text.split("\n"):
            say(plain(line))
    return 0 if answer.total else 1
