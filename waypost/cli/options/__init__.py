"""Every command and option. These modules load on each run, so they import nothing heavy."""

from argparse import ArgumentParser
from collections.abc import Sequence

from waypost.cli.options import access, agents, impact, reading, writing
from waypost.cli.options.commands import Commands, command_in


def parser(arguments: Sequence[str] = ()) -> ArgumentParser:
    """Enough of it to parse `arguments`; without them, all of it."""
    commands = Commands(only := command_in(arguments))
    for area in (writing, reading, impact, agents, access):
        area.add_commands(commands)
    return parser() if only and only not in commands else commands.parser
