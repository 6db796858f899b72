"""The languages that a sandbox runs."""

from dataclasses import dataclass

from workings.core.errors import UsageError
from workings.core.text import did_you_mean


@dataclass(frozen=True, slots=True, kw_only=True)
class Language:
    """How to run programs of one language. Pass your own as `language=`.

    Attributes:
        name: What it is called.
        suffix: How its files' names end.
        command: A program under /usr/bin, with its options. The file's name is added at the end.
        processes: The child processes that it needs, if the sandbox's limit is lower.
        calls_tools: Whether its programs can call host tools.
        interpreter: The module that runs it inside the sandbox. The default runs `command`.
    """

    name: str
    suffix: str = ""
    command: tuple[str, ...] = ()
    processes: int = 16
    calls_tools: bool = False
    interpreter: str = "workings.guest.languages.command"


def _built_in(name: str, suffix: str, *, processes: int = 0, calls_tools: bool = False) -> Language:
    return Language(
        name=name,
        suffix=suffix,
        processes=processes,
        calls_tools=calls_tools,
        interpreter=f"workings.guest.languages.{name}",
    )


EXECUTABLE = "workings.guest.languages.executable"


def _compiled(name: str, suffix: str) -> Language:
    return Language(name=name, suffix=suffix, processes=1, interpreter=EXECUTABLE)


PYTHON = _built_in("python", ".py", calls_tools=True)
LANGUAGES = {
    "python": PYTHON,
    "sql": _built_in("sql", ".sql"),
    "javascript": _built_in("javascript", ".js", calls_tools=True),
    "bash": _built_in("bash", ".sh", processes=16),
    "c": _compiled("c", ".c"),
    "cpp": _compiled("cpp", ".cpp"),
    "go": _compiled("go", ".go"),
    "rust": _compiled("rust", ".rs"),
}
COMPILED = frozenset(each for each in LANGUAGES.values() if each.interpreter == EXECUTABLE)
_ALIASES = {"py": "python", "python3": "python", "js": "javascript", "sh": "bash", "duckdb": "sql"}
_ALIASES |= {"c++": "cpp", "golang": "go", "rs": "rust"}


def find_language(language: str | Language) -> Language:
    """The language of this name."""
    if isinstance(language, Language):
        return language
    name = str(language).lower()
    if found := LANGUAGES.get(_ALIASES.get(name, name)):
        return found
    raise UsageError(f"Unknown language '{language}'. {did_you_mean(name, LANGUAGES)}")
