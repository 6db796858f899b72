"""Errors and findings for a model that must see no cell.

A program can reverse, scale or encode a cell before it fails, so searching a message for cells
would miss them. Nothing is passed on but fixed phrases, whose gaps hold names already known.
"""

import builtins
import re
from collections.abc import Collection

_WITHHELD = "The details are withheld, as they may quote the data."
_MOST_CHARACTERS = 20_000
_LIBRARY_ERRORS = """
    BinderException CatalogException ConversionException ParserException InvalidInputException
    OutOfRangeException OperationalError ProgrammingError InvalidOperation DivisionByZero
    UndefinedColumn UndefinedTable UndefinedFunction GroupingError AmbiguousColumn
    DatatypeMismatch InvalidTextRepresentation MergeError IndexingError DateParseError
    UndefinedVariableError IntCastingNaNError UFuncTypeError ToolError
"""
_ERRORS = [*_LIBRARY_ERRORS.split(), *(name for name in dir(builtins) if name.endswith("Error"))]
_TYPE_NAMES = """
    int float str bool list tuple dict set NoneType method function Decimal decimal.Decimal date
    datetime Timestamp Timedelta DataFrame Series Index DataFrameGroupBy SeriesGroupBy
    numpy.float64 numpy.int64 numpy.ndarray StringMethods DatetimeProperties
"""
_TYPES = frozenset(_TYPE_NAMES.split())
# Each ~ stands for a name, and the phrase is dropped unless the model knows that name already.
_PHRASES = (
    # Python
    "name '~' is not defined",
    "No module named '~'",
    "'~' object has no attribute '~'",
    "module '~' has no attribute '~'",
    "'~' object is not (?:callable|iterable|subscriptable)",
    "got an unexpected keyword argument '~'",
    r"unsupported operand type\(s\) for (?:[-+*/%&|]|//): '~' and '~'",
    "'[<>]=?' not supported between instances of '~' and '~'",
    "(?<=KeyError: )'~'",
    "division by zero|invalid syntax|could not convert string to float|index out of range",
    "The truth value of a (?:Series|DataFrame) is ambiguous",
    r"Can only use \.(?:str|dt) accessor with (?:string|datetimelike) values",
    "single positional indexer is out-of-bounds",
    # SQL
    '(?:column|relation|Table with name) "?~"? (?:does not exist|not found|must appear in the '
    "GROUP BY clause)",
    "no such (?:column|table|function): ~(?!\\S)",
    "(?i:ambiguous (?:column name|reference)|syntax error)",
    r"The database is read-only\.|Write one (?:SELECT|statement at a time)\.|Aggregate them",
    # Workings
    r"The program (?:failed|gave no value|ran out of memory)",
    "it set no `answer`",
    r"The table `~` is already loaded\.|Call `query` to run SQL\.",
    r"The program never reads the data\. Compute the result from `~`",
    r"No row of `~` has the value that the program tests for",
    r"`~` holds (?:text|numbers), so that test can't work",
    r"A result is NULL when no row matches",
    "The value(?= (?s:.*?) was rejected)|was rejected|fails the caller's check",
    "Field required|is a required property|Input should be a valid (?:integer|number|string|list)",
    "is not of type '(?:integer|number|string|array|object|boolean)'",
)
_KNOWN = [re.compile(phrase.replace("~", "([^'\"`\n]{1,200}?)")) for phrase in _PHRASES]
_ERROR = re.compile(rf"(?:^|(?<=The program failed\. ))({'|'.join(_ERRORS)})\b")
_LINE = re.compile(r"^  line ([0-9]{1,4}): (.*)$", re.MULTILINE)


def scrubbed(text: str, names: Collection[str], code: str) -> str:
    """Keep an error's type, its line, and what is safe of its message."""
    text = text[:_MOST_CHARACTERS]
    words = set(re.findall(r"\w+", code)) | set(re.findall(r"[\w.]+", code))

    def is_known(name: str | None) -> bool:
        is_quoted = f"'{name}'" in code or f'"{name}"' in code
        return name is None or name in names or name in _TYPES or name in words or is_quoted

    kept = [(found.start(), found[0]) for found in _ERROR.finditer(text)]
    for phrase in _KNOWN:
        safe = (found for found in phrase.finditer(text) if all(map(is_known, found.groups())))
        kept += [(found.start(), found[0]) for found in safe]
    parts = [part.rstrip(".") for _, part in sorted(kept)]
    said = ". ".join(parts).replace("The value. was", "The value was")
    return "\n".join([f"{said}. {_WITHHELD}" if said else _WITHHELD, *_line(text, code)])


def _line(text: str, code: str) -> list[str]:
    """The line at which it failed, if the model did write that."""
    written = [line.strip()[:200] for line in code.split("\n")]
    for number, line in _LINE.findall(text)[-1:]:
        if line and line in written and int(number) <= len(written):
            return [f"  line {number}: {line}"]
    return []
