"""From a PDF, Word, Markdown or text file to a `Document`."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from workings.core.errors import UsageError
from workings.core.text import printable
from workings.inputs.contents import sha256_of, start_of
from workings.inputs.documents.passages import MAX_CHARACTERS, Line, Passage, check_length, split
from workings.inputs.documents.pdf import read_pdf
from workings.inputs.documents.word import read_word

MAX_MB = 100
TEXT_ENDINGS = (".md", ".markdown", ".rst", ".txt")
_MOST_RANGES = 30


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Document:
    """A file whose text is for the model to read.

    Attributes:
        member: If `path` is an archive, the document's name in it.
        unit: What places in it are counted in: page, paragraph or line.
        length: How many of those it has.
    """

    path: Path
    sha256: str
    member: str = ""
    form: str
    unit: str
    length: int
    passages: tuple[Passage, ...] = field(repr=False)
    warnings: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        return f"{self.form}, {self.length:,} {self.unit}{'s' * (self.length != 1)}"


def is_document(path: Path) -> bool:
    """Whether a file is a PDF or Word file, or Markdown or text by its ending."""
    return path.suffix.lower() in (".pdf", ".docx", *TEXT_ENDINGS) or _is_pdf(path)


def read_document(given: str | os.PathLike[str], *, encoding: str | None = None) -> Document:
    """Read a document. A file that is neither PDF nor Word is taken for text.

    Raises:
        UsageError: It can't be read, is over a limit, or has no text.
    """
    path = Path(given).expanduser()
    try:
        return _read(path, encoding)
    except UsageError as error:
        raise UsageError(printable(f"Can't read the document {given}: {error}")) from error
    except OSError as error:
        why = f"Can't read the document {given}: {error.strerror}. Check the path."
        raise UsageError(printable(why)) from error


def places(unit: str, spans: Iterable[tuple[int, int]]) -> str:
    """Name parts of a document, given in order: "pages 3, 7-9"."""
    runs: list[list[int]] = []
    for first, last in spans:
        if runs and first <= runs[-1][1] + 1:
            runs[-1][1] = last
        else:
            runs.append([first, last])
    named = ", ".join(f"{a}" if a == b else f"{a}-{b}" for a, b in runs[:_MOST_RANGES])
    is_one = len(runs) == 1 and runs[0][0] == runs[0][1]
    return f"{unit}{'s' * (not is_one)} {named}{' and more' * (len(runs) > _MOST_RANGES)}"


def _read(path: Path, encoding: str | None) -> Document:
    if path.stat().st_size > MAX_MB * 2**20:
        raise UsageError(f"it is over {MAX_MB} MB. Save the part that matters.")
    if not path.is_file():
        raise UsageError("it is not a plain file. Name each document's own file.")
    if _is_pdf(path) or path.suffix.lower() == ".pdf":
        form, unit, (lines, length) = "PDF", "page", read_pdf(path)
    elif path.suffix.lower() == ".docx":
        form, unit, (lines, length) = "Word", "paragraph", read_word(path)
    else:
        form, unit, lines = "text", "line", _read_text(path, encoding)
        length = len(lines)
    check_length(sum(len(text) for _, text in lines))
    passages = split(lines, by_page=form == "PDF")
    if not passages and form == "PDF":
        raise UsageError(
            "it has no text, so it is probably a scan. Run it through OCR (text recognition) "
            "first, or type what matters into a text file."
        )
    if not passages:
        raise UsageError("it has no text. Pictures of text are not read.")
    return Document(
        path=path,
        sha256=sha256_of(path),
        form=form,
        unit=unit,
        length=length,
        passages=passages,
        warnings=_blank_pages(passages, length) if form == "PDF" else (),
    )


def _is_pdf(path: Path) -> bool:
    return start_of(path, 5) == b"%PDF-"


def _read_text(path: Path, encoding: str | None) -> list[Line]:
    import chardet

    check_length(path.stat().st_size // 4)  # no character takes more bytes
    data = path.read_bytes()
    era = chardet.EncodingEra.MODERN_WEB
    encoding = (
        encoding or chardet.detect(data, encoding_era=era, max_bytes=MAX_CHARACTERS)["encoding"]
    )
    try:
        text = data.decode(encoding or "utf-8", errors="replace")
    except LookupError:
        raise UsageError(f"there is no encoding '{encoding}'. Give one such as cp1252.") from None
    check_length(len(text))
    if "\0" in text:
        raise UsageError("it is not PDF, Word (.docx), Markdown or text. Save it as one of those.")
    lines = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip().split("\n")
    return list(enumerate(lines, 1))


def _blank_pages(passages: tuple[Passage, ...], length: int) -> tuple[str, ...]:
    blank = sorted(set(range(1, length + 1)) - {passage.first for passage in passages})
    where = places("page", ((page, page) for page in blank))
    return (f"There is no text on {where}. What is scanned or drawn is not read.",) * bool(blank)
