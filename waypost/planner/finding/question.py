"""Reads a question: its words, the identifiers and phrases in it, and any stack trace."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from math import log1p

from ranking.words import forms, shared_start, split
from trigram.pattern import Pattern
from waypost.errors import BadRequest
from waypost.planner.finding.quotes import Wording, wording_of
from waypost.planner.finding.traces import Frame, frames_in

MOST_CHARACTERS = 100_000

# Each term costs a pass over the text index.
_MOST_TERMS = 24
_MOST_NAMES = 10
_MOST_PHRASES = 6
_MOST_WORDS = 400
_LONGEST_TOKEN = 100
# The first words say what is wanted. By this many words in, one counts for two thirds as much.
_FADING_WORDS = 15
_CODE_WEIGHT = 1.3
_SHORTEST_ANYWHERE = 4  # a shorter root turns up inside unrelated words

_TOKEN = re.compile(r"\w+(?:(?:\.|::|->|-)\w+)*")
_PHRASE = re.compile(r"(?=\b(\w{2,40} \w{1,40} \w{2,40})\b)")
_WIDE_PUNCTUATION = re.compile(r"[^\w\x00-\x7f]")
# English, and the words with which people ask about any code.
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a about after again all also always am an and any are as at be because been before being
        both but by can cannot could did do does doesn doing don done during each either etc even
        every for from had has have having he here how however i if in instead into is isn it its
        just longer may me might more most much must my need no nor not now of on once one only
        onto or other our out over per rather really s same shall she should since so some still
        such t than that the their them then there these they this those though through thus to
        too under up upon us very via was we were what when where whether which while who why will
        with within without won would yet you your bug chore code feat fix fixed fixes fixing
        function happen happens implemented issue please refactor""",
    )
)


@dataclass(frozen=True)
class Term:
    forms: frozenset[str]
    weight: float

    @property
    def pattern(self) -> Pattern:
        """Matches wherever one of its forms is a word, and seldom elsewhere."""
        root = shared_start(self.forms)[:8]
        if len(root) >= _SHORTEST_ANYWHERE or not root.isascii():
            return Pattern.literal(root, case_sensitive=False)
        lower = "|".join(sorted(self.forms))
        source = f"(?:(?:^|[^A-Za-z])(?i:{lower})|{lower.title()})(?:[^a-z]|$)"
        return Pattern.regex(source, case_sensitive=True)


@dataclass(frozen=True)
class Question:
    terms: list[Term]
    pairs: dict[tuple[int, int], bool]  # neighbouring terms, and whether one identifier holds both
    names: dict[str, float]  # what may be the name of a definition, with its weight
    identifiers: list[str]  # the names that are surely code
    wordings: list[Wording]
    phrases: list[str]
    frames: list[Frame]


def read_question(text: str) -> Question:
    if len(text) > MOST_CHARACTERS:
        raise BadRequest(f"a question may have up to {MOST_CHARACTERS:,} characters")
    frames, rest = frames_in(text.encode(errors="replace").decode())
    lines = [line for line in rest.splitlines() if split(line)]
    rest = _WIDE_PUNCTUATION.sub(" ", rest)
    if not (frames or split(rest)):
        raise BadRequest("the question has no words; to look for punctuation, use search")

    spoken: list[tuple[str, int]] = []  # each word that counts, and the number of its token
    weights: dict[str, float] = {}
    names: dict[str, float] = {}
    identifiers: dict[str, None] = {}
    tokens = [found for found in _TOKEN.finditer(rest) if len(found[0]) <= _LONGEST_TOKEN]
    for number, token in enumerate(tokens[:_MOST_WORDS]):
        words = [word.lower() if word.isascii() else word for word in split(token[0])]
        marked = rest[token.end() : token.end() + 1] in ("`", "(")
        is_code = marked or (len(words) > 1 and "-" not in token[0])
        weight = (1 + 2 / (1 + number / _FADING_WORDS)) / 3 * (_CODE_WEIGHT if is_code else 1)
        for name in re.findall(r"[^\W\d]\w+", token[0]):
            if is_code or name.lower() not in _FILLER:
                names.setdefault(name, weight * (1 if is_code else 0.3))
            if len(split(name)) > 1:
                identifiers[name] = None
        for word in words:
            if len(word) > 1 and (is_code or word not in _FILLER):
                word = next((known for known in weights if word in forms(known)), word)
                weights.setdefault(word, weight)
                spoken.append((word, number))

    repeats = Counter(word for word, _ in spoken)
    weights = {
        word: weight * (1 + log1p(repeats[word] - 1) / 3) for word, weight in weights.items()
    }
    kept = sorted(weights, key=lambda word: -weights[word])[:_MOST_TERMS]
    pairs: dict[tuple[int, int], bool] = {}
    for (first, token_number), (second, next_number) in pairwise(spoken):
        if first in kept and second in kept and first != second:
            pair = kept.index(first), kept.index(second)
            pairs[pair] = pairs.get(pair, False) or token_number == next_number
    phrases = list(dict.fromkeys(_PHRASE.findall(rest)))
    return Question(
        terms=[Term(forms(word), weights[word]) for word in kept],
        pairs=pairs,
        names=names,
        identifiers=list(identifiers)[:_MOST_NAMES],
        wordings=[wording_of(line) for line in lines[:_MOST_TERMS]],
        phrases=phrases[:: -(-len(phrases) // _MOST_PHRASES) or 1],
        frames=frames,
    )
