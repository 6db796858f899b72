"""What a probe is given, and what it offers. A probe runs nothing itself."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from workings.core.lineage import Provenance
from workings.core.steps import Execution
from workings.inputs import Sources

Codes: TypeAlias = tuple[str, ...]  # the code of each of a subject's cells


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Subject:
    """An answer under audit.

    Attributes:
        cells: The programs that the value depends on, in order. The last one gave it.
        earlier: How many of those belong to earlier answers of a conversation.
        part: Which part of the last result is the value, as in `Answer.part`.
    """

    question: str
    cells: tuple[Execution, ...]
    earlier: int = 0
    value: Any
    part: str | None = None
    sources: Sources

    @property
    def codes(self) -> Codes:
        return tuple(cell.program.code for cell in self.cells)

    def replacing(self, code: str, cell: int = -1) -> Codes:
        """The same cells, with other code in one of them."""
        codes = list(self.codes)
        codes[cell] = code
        return tuple(codes)

    def line_of(self, line: int | None, cell: int = -1) -> int | None:
        """A cell's line as `Answer.program` numbers it. None if that cell is not part of it."""
        cell %= len(self.cells)
        if line is None or cell < self.earlier:
            return None
        return line + sum(code.count("\n") + 2 for code in self.codes[self.earlier : cell])


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    """The other choice. If it gives another value, that becomes a finding.

    With neither `codes` nor `options` there is nothing to try, and `seen` is a finding as it is.

    Attributes:
        kind: The finding's stable name, such as `join_loses_rows`.
        tried: The other choice, to follow "made no difference:", such as "dropping repeated rows".
        seen: What was seen in the data, in counts, as whole sentences.
        otherwise: The words before "it is VALUE", such as "With them".
        advice: What to do about it, if not what `advice.py` says. It holds nothing from the data.
        codes: The changed program, fit for the user to adopt.
        table: The table to read again with `options`, in place of changing the program.
        strong: Whether the other choice is probably the right one, and so is worth a repair.
        settled: Whether the choice that was made is plainly right. Another value is then
            evidence of what the answer depends on, and no finding.
        stands_untried: Whether `seen` is a finding even if the other choice can't be tried.
        cause: Only the first finding with one cause is told. By default, `kind`.
        matters: A further test of the other value, where not every difference counts.
    """

    kind: str
    tried: str
    seen: str
    otherwise: str = "Otherwise"
    advice: str = ""
    line: int | None = None
    codes: Codes | None = None
    table: str | None = None
    options: Mapping[str, Any] | None = None
    strong: bool = False
    settled: bool = False
    stands_untried: bool = False
    cause: str = ""
    matters: Callable[[Any], bool] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Lookup:
    """A run that only gathers facts, such as counts. `then` gets its value, and offers more.

    Attributes:
        about: What it looks for, such as "joins that lose rows". The evidence names it as checked
            if nothing follows from it, and as not tried if it fails. Empty to leave it unnamed.
        failed: What to offer instead if it fails.
    """

    about: str
    codes: Codes
    then: Callable[[Any], Iterable["Offer"]]
    failed: Callable[[], Iterable["Offer"]] | None = None


@dataclass(frozen=True, slots=True)
class Checked:
    """Something that was looked for and is not there, such as "repeated rows"."""

    about: str


@dataclass(frozen=True, slots=True)
class NotTried:
    """Something that applies and could not be done, such as "looking for repeated rows"."""

    about: str


@dataclass(frozen=True, slots=True)
class Deferred:
    """More offers, worked out when their turn comes. If that fails, the others still stand."""

    offers: Callable[[], Iterable["Offer"]]


Offer: TypeAlias = Trial | Lookup | Deferred | Checked | NotTried | Provenance
Probe: TypeAlias = Callable[[Subject], Iterable[Offer]]
