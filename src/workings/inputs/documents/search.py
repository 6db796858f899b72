"""Choosing what a model is shown of the documents: all, or the passages that suit the question."""

import contextlib
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from workings.inputs.documents.passages import Passage
from workings.inputs.documents.reading import Document, places

Place: TypeAlias = tuple[str, int]  # a document's name, and the number of one of its passages

_LABEL = 20  # bytes, for the line that says where a passage is
_MOST_WORDS = 200
_MOST_HITS = 24
_WEAKEST = 0.15  # of the best score
_WITH_NEIGHBOURS = 3  # a rule's exception often follows it
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_ASKING = re.compile(
    r"\b(a|an|and|are|at|be|by|did|do|does|for|from|how|i|if|in|is|it|many|much|my|of|on|or|our|"
    r"that|the|this|to|was|we|what|when|which|who|will|with|would)\b"
)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Excerpt:
    """What a model is shown of one document.

    Attributes:
        numbers: Which of its passages, in order.
        matched: Whether those were found by the question's words, if they are not all.
    """

    name: str
    document: Document
    numbers: tuple[int, ...]
    matched: bool = True

    @property
    def is_whole(self) -> bool:
        return len(self.numbers) == len(self.document.passages)

    @property
    def spans(self) -> list[tuple[int, int]]:
        """The first and last page, paragraph or line of each run of passages."""
        passages, spans = self.document.passages, list[tuple[int, int]]()
        for before, number in zip((None, *self.numbers), self.numbers, strict=False):
            first = spans.pop()[0] if before == number - 1 else passages[number].first
            spans.append((first, passages[number].last))
        return spans

    @property
    def evidence(self) -> str:
        """What was shown, in a sentence for the user."""
        what = f"{self.name} ({self.document.summary})"
        if self.is_whole:
            return f"The model was shown all of {what}."
        if not self.numbers:
            return f"The model was shown none of {what}: other passages fit the question better."
        where = places(self.document.unit, self.spans)
        if self.matched:
            return f"{what} is too long for the model, which was shown passages from {where}."
        return (
            f"{what} is too long for the model, and has none of the question's words. "
            f"The model was shown only its start: {where}."
        )

    def lines(self) -> Iterator[str]:
        """The text, with a label at each new page and after each gap."""
        document, before = self.document, -1
        for number in self.numbers:
            passage, is_gap = document.passages[number], number != before + 1
            is_new = number == 0 or passage.first != document.passages[number - 1].last
            if is_gap or (document.unit == "page" and is_new):
                yield f"[{'… ' * is_gap}{document.unit} {passage.first}]"
            if is_gap and passage.lead:
                yield from passage.lead.split("\n")
            yield from passage.text.split("\n")
            before = number


def select(documents: Mapping[str, Document], question: str, room: int) -> tuple[Excerpt, ...]:
    """Fill `room` bytes. Short documents go whole, so that a long one never crowds them out."""
    sizes = {name: sum(map(_size, each.passages)) for name, each in documents.items()}
    left = room if sum(sizes.values()) <= room else room // 2
    chosen: set[Place] = set()
    long = {}
    for name in sorted(sizes, key=sizes.__getitem__):
        if sizes[name] <= left:
            left, room = left - sizes[name], room - sizes[name]
            chosen.update((name, n) for n in range(len(documents[name].passages)))
        else:
            long[name] = documents[name].passages
    hits = _ranked(long, question) if long else []
    starts = [(name, n) for n in range(_WITH_NEIGHBOURS) for name in long]
    for name, n in _with_neighbours(hits) or starts:
        is_new = 0 <= n < len(long[name]) and (name, n) not in chosen
        if is_new and (_size(long[name][n]) <= room or not chosen):
            room -= _size(long[name][n])
            chosen.add((name, n))
    return tuple(
        Excerpt(
            name=name,
            document=document,
            numbers=tuple(sorted(n for owner, n in chosen if owner == name)),
            matched=bool(hits),
        )
        for name, document in documents.items()
    )


def _size(passage: Passage) -> int:
    return len(f"{passage.lead}{passage.text}".encode(errors="replace")) + _LABEL


def _with_neighbours(hits: list[Place]) -> list[Place]:
    best = hits[:_WITH_NEIGHBOURS]
    near = [(name, n + step) for name, n in best for step in (1, -1)]
    return [*hits[: 2 * _WITH_NEIGHBOURS], *near, *hits[2 * _WITH_NEIGHBOURS :]]


def _ranked(documents: Mapping[str, Sequence[Passage]], question: str) -> list[Place]:
    """The passages with the question's words, best first, by SQLite's full-text search (BM25)."""
    import sqlite3

    words = dict.fromkeys(re.findall(r"[^\W_]+", _ASKING.sub("", _searchable(question))))
    query = " OR ".join(f'"{word}"' for word in list(words)[:_MOST_WORDS])
    if not query:
        return []
    everywhere = [(name, n) for name, passages in documents.items() for n in range(len(passages))]
    texts = (_searchable(f"{p.lead}\n{p.text}") for each in documents.values() for p in each)
    with contextlib.closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE passages USING fts5(text, content='', tokenize=porter)")
        index.executemany("INSERT INTO passages (rowid, text) VALUES (?, ?)", enumerate(texts))
        found = index.execute(
            "SELECT rowid, -rank FROM passages(?) ORDER BY rank, rowid LIMIT ?", (query, _MOST_HITS)
        ).fetchall()
    return [everywhere[row] for row, score in found if score >= _WEAKEST * found[0][1]]


def _searchable(text: str) -> str:
    """In lower case, and with scripts that have no spaces cut into pairs of characters."""
    text = unicodedata.normalize("NFKC", text).casefold().encode(errors="replace").decode()
    return _UNSPACED.sub(
        lambda run: "".join(f" {run[0][n : n + 2]} " for n in range(max(len(run[0]) - 1, 1))), text
    )
