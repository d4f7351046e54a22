"""The parser that each area adds its commands to."""

from argparse import SUPPRESS, ArgumentParser, HelpFormatter, Namespace
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn, cast

from waypost.errors import BadRequest

_HELP_COLUMNS = 78
# These may come before the command or after it.
_EVERYWHERE = {
    "--data": ("DIR", "the data folder (default: $WAYPOST_DATA, or the user's data folder)"),
    "--scheduler": ("ADDRESS", "work on the Dask cluster with this scheduler; needs --storage"),
    "--storage": ("URL", "where the cluster keeps its index: s3://BUCKET/PREFIX, or a folder"),
}


def typed(word: str) -> str:
    """Under an ASCII locale, the UTF-8 that a user typed arrives as escaped bytes."""
    return word.encode(errors="surrogateescape").decode(errors="surrogateescape")


class _Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        """To find a width for itself, argparse would import shutil and three compressors."""
        super().__init__(formatter_class=partial(HelpFormatter, width=_HELP_COLUMNS), **options)

    def error(self, message: str) -> NoReturn:
        raise BadRequest(f"{message}; see `{self.prog} --help`")


class _Command(_Parser):
    """Where a query is taken, whatever is no option is a term: `-Wall`, `-is:test`."""

    def parse_known_args(  # type: ignore[override]
        self, args: Sequence[str] | None = None, namespace: Any = None
    ) -> tuple[Namespace, list[str]]:
        if self.get_default("handler") not in ("reading:search", "reading:lookup"):
            return super().parse_known_args(args, namespace)
        known: list[str] = []
        words: list[str] = []
        remaining = iter(args or ())
        for word in remaining:
            action = self._option_string_actions.get(word.partition("=")[0])
            if word == "--":
                words += remaining
            elif action:
                takes_value = action.nargs != 0 and "=" not in word
                known += [word, next(remaining, "")] if takes_value else [word]
            elif words and word[:2] == "--" and word[2:3].isalpha() and " " not in word:
                self.error(f"there is no option {word}; to search for it, put -- before it")
            else:
                words.append(word)
        return super().parse_known_args([*known, *(["--", *words] if words else [])], namespace)


class _Unwanted:
    """Ignores all that is added to it."""

    def __getattr__(self, name: str) -> Any:
        return lambda *arguments, **options: self


def command_in(arguments: Sequence[str]) -> str:
    while arguments and arguments[0] in _EVERYWHERE:
        arguments = arguments[2:]
    return arguments[0] if arguments else ""


class Commands:
    def __init__(self, only: str = "") -> None:
        """With `only`, no other command is built: that would take longer than many searches."""
        self._only = only
        self.parser: ArgumentParser = _Parser(
            prog="waypost", description="Search and navigate code."
        )
        for option, (metavar, help) in _EVERYWHERE.items():
            self.parser.add_argument(option, metavar=metavar, help=help)
        self._commands = self.parser.add_subparsers(
            required=True, metavar="COMMAND", dest="command", parser_class=_Command
        )

    def __getitem__(self, name: str) -> ArgumentParser:
        return self._commands.choices[name] if name in self else cast(ArgumentParser, _Unwanted())

    def __contains__(self, name: str) -> bool:
        return name in self._commands.choices

    def add(self, name: str, handler: str, summary: str, *, reads: bool = False) -> ArgumentParser:
        """`handler` is MODULE:FUNCTION under `waypost.cli`, imported only if the command runs."""
        if self._only not in ("", name):
            return self[name]
        made = self._commands.add_parser(
            name, help=summary, description=summary, allow_abbrev=False
        )
        made.set_defaults(handler=handler)
        for option, (metavar, help) in _EVERYWHERE.items():
            made.add_argument(option, metavar=metavar, default=SUPPRESS, help=help)
        if reads:
            made.add_argument("--json", action="store_true", help="print the HTTP API's body")
            made.add_argument("--color", choices=("auto", "always", "never"), default="auto")
        return made
