"""Scores every chunk of the candidate files against a question."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from math import log, log1p
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ranking import bm25
from ranking.bm25 import Floats
from ranking.labels import TEST
from ranking.words import Keys, key_of, looked_up
from waypost.planner.finding.candidates import Candidate, Candidates
from waypost.planner.finding.chunks import FUNCTIONS, LABELS, Chunk, Divided
from waypost.planner.finding.question import Question
from waypost.planner.finding.quotes import runs_in

Reason = Literal["words", "message", "frame"]

# Occurrences in the body that one in the name, the place or the summary is worth.
_LABEL_COUNTS = (2.5, 1.5, 0.4)
_DILUTION = 0.6
_PAIR_WEIGHT = 0.3
_IDENTIFIER_PAIR_WEIGHT = 0.6
_NAMED_WEIGHT = 1.0
_OWNER_WEIGHT = 0.3
_QUOTED_WEIGHT = 0.1
_FILE_WEIGHT = 0.5
_NOT_A_FUNCTION = 0.5
_CORE_TERMS = 4  # no function has all of a long question, so it is judged by its best terms
_CALLERS = 8  # this many of the best pass on a share of their score to what they call
_CALLEE_SHARE = 0.1
_MESSAGE_BOOST = 2.0
_CALL = re.compile(rb"\b(\w+)\(")


@dataclass(frozen=True)
class Match:
    candidate: Candidate
    chunk: Chunk
    score: float
    reason: Reason
    share: float  # how much of the question, by rarity, it has; up to 1
    lines: list[int]  # its most telling lines, best first


class Scores:
    def __init__(
        self, question: Question, candidates: Candidates, pool: list[tuple[Candidate, Divided]]
    ) -> None:
        self._question = question
        self._chunks = [(each, chunk) for each, file in pool for chunk in file.chunks]
        sizes = [len(file.chunks) for _, file in pool]
        starts = np.cumsum([0, *sizes])
        files = [(file, start) for (_, file), start in zip(pool, starts, strict=False)]
        self._keys = np.concatenate([file.keys for file, _ in files])
        self._lines = np.concatenate([file.lines for file, _ in files])
        self._owners = np.concatenate([file.owners + start for file, start in files])
        self._terms = self._term_of(self._keys)

        size, width = len(self._chunks), len(question.terms)
        body = _counted(self._owners, self._terms, size, width)
        labels = _counted(
            np.concatenate([file.label_owners + start * len(LABELS) for file, start in files]),
            self._term_of(np.concatenate([file.label_keys for file, _ in files])),
            size * len(LABELS),
            width,
        ).reshape(size, len(LABELS), width)
        self._lengths = np.bincount(self._owners, minlength=size)
        counts = bm25.diluted(body, self._lengths, _DILUTION)
        counts += np.minimum(labels, 1).transpose(0, 2, 1) @ _LABEL_COUNTS

        # The index counts files. The pool tells how many chunks of such a file have the term.
        has = body > 0
        in_file = np.add.reduceat(has, starts[:-1]) > 0
        spread = (has.sum(0) + 1) / (np.array(sizes) @ in_file + 1)
        self._total = max(candidates.files * size / len(pool), size)
        self._holding = np.array(candidates.holding) / candidates.files * spread * self._total
        self._weights = np.array([term.weight for term in question.terms])
        self._worth = bm25.rarity(self._holding, self._total) * self._weights
        core = np.sort(self._worth)[-_CORE_TERMS:].sum() or 1
        self._shares = np.minimum((counts > 0) @ self._worth / core, 1)

        scores = bm25.saturated(counts) @ self._worth + self._pairs(has) + self._named()
        self._quoting = Counter[tuple[int, int]]()  # runs of the question, by chunk and line
        quoted, self._is_message = self._quoted()
        best_file = max(each.score for each, _ in pool)
        priors = [
            each.standing
            * (1 - _FILE_WEIGHT + _FILE_WEIGHT * each.score / best_file)
            * (1 if chunk.kind in FUNCTIONS else _NOT_A_FUNCTION)
            for each, chunk in self._chunks
        ]
        scores = (scores + quoted) * priors * np.where(self._is_message, _MESSAGE_BOOST, 1)
        self._scores = scores + self._called(scores)

    def best(self, most: int) -> list[Match]:
        order = np.argsort(-self._scores, kind="stable")[:most].tolist()
        return [
            Match(
                self._chunks[at][0],
                self._chunks[at][1],
                float(self._scores[at]),
                "message" if self._is_message[at] else "words",
                float(self._shares[at]),
                self._telling_lines(at),
            )
            for at in order
            if self._scores[at] > 0
        ]

    def _term_of(self, keys: Keys) -> NDArray[np.intp]:
        """-1 for a word that is no term."""
        terms = reversed(list(enumerate(self._question.terms)))
        return looked_up({key_of(form): at for at, term in terms for form in term.forms}, keys)

    def _pairs(self, has: NDArray[np.bool_]) -> Floats:
        """Terms that are neighbours both in the question and in the code."""
        pairs, width = self._question.pairs, len(self._question.terms)
        if not pairs:
            return np.zeros(len(self._chunks))
        numbers = np.full((width + 1, width + 1), -1)
        first, second = np.array(list(pairs)).T
        numbers[second, first] = numbers[first, second] = np.arange(len(pairs))
        at = np.flatnonzero(self._terms[:-1] >= 0)
        found = numbers[self._terms[at], self._terms[at + 1]]
        counts = _counted(self._owners[at], found, len(self._chunks), len(pairs))
        rarer = np.where(self._holding[first] < self._holding[second], first, second)
        together = ((counts > 0).sum(0) + 1) / (has.sum(0)[rarer] + 1)
        worth = bm25.rarity(self._holding[rarer] * together, self._total) * self._weights[second]
        worth *= np.where(list(pairs.values()), _IDENTIFIER_PAIR_WEIGHT, _PAIR_WEIGHT)
        bonus: Floats = bm25.saturated(bm25.diluted(counts, self._lengths, _DILUTION)) @ worth
        return bonus

    def _named(self) -> Floats:
        """Chunks that the question calls by name, or whose class it does."""
        bonus = np.zeros(len(self._chunks))
        for name, weight in self._question.names.items():
            if named := self._by_name.get(name):
                bonus[named] += _NAMED_WEIGHT * weight * log(1 + self._total / len(named))
        for at, (_, chunk) in enumerate(self._chunks):
            if weight := self._question.names.get(chunk.symbol.rpartition(".")[0], 0):
                bonus[at] += _OWNER_WEIGHT * weight * log(self._total)
        return bonus

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for at, (_, chunk) in enumerate(self._chunks):
            if chunk.line:
                found[chunk.name].append(at)
        return dict(found)

    def _quoted(self) -> tuple[Floats, NDArray[np.bool_]]:
        """A bonus for the question's wording, and whether a chunk has enough of it to print it."""
        bonus, is_message = np.zeros(len(self._chunks)), np.zeros(len(self._chunks), bool)
        wordings = self._question.wordings
        held = defaultdict(set)
        for at, run in runs_in(self._keys, wordings):
            chunk = int(self._owners[at])
            held[chunk].add(run)
            self._quoting[chunk, int(self._lines[at]) + 1] += 1
        for at, runs in held.items():
            if self._chunks[at][0].file.row.flags & TEST:
                continue  # it has the values too, and so would fit better than what prints them
            bonus[at] = _QUOTED_WEIGHT * log1p(self._total / len(held)) * len(runs)
            is_message[at] = any(each.is_printed_by(runs) for each in wordings)
        return bonus, is_message

    def _called(self, scores: Floats) -> Floats:
        """What the best chunks call is likely to matter too, as is the code under a good test."""
        bonus = np.zeros(len(scores))
        for at in np.argsort(-scores, kind="stable")[:_CALLERS].tolist():
            candidate, chunk = self._chunks[at]
            lines = candidate.file.text.split(b"\n", chunk.last_line)
            body = b"\n".join(lines[chunk.first_line - 1 : chunk.last_line])
            for name in {name.decode() for name in _CALL.findall(body)} - {chunk.name}:
                if callees := self._by_name.get(name):
                    share = _CALLEE_SHARE * scores[at] / len(callees)
                    bonus[callees] = np.maximum(bonus[callees], share)
        return np.minimum(bonus, scores)

    def _telling_lines(self, chunk: int) -> list[int]:
        words = slice(*np.searchsorted(self._owners, (chunk, chunk + 1)))
        terms = self._terms[words]
        hits = zip(self._lines[words][terms >= 0].tolist(), terms[terms >= 0].tolist(), strict=True)
        worth: dict[int, float] = defaultdict(float)
        for line, term in sorted(set(hits)):
            worth[line + 1] += self._worth[term]
        return sorted(worth, key=lambda line: (-self._quoting[chunk, line], -worth[line]))


def _counted(
    rows: NDArray[np.integer], columns: NDArray[np.intp], height: int, width: int
) -> Floats:
    cells = rows[columns >= 0].astype(np.intp) * width + columns[columns >= 0]
    return np.bincount(cells, minlength=height * width).reshape(height, width).astype(np.float64)
