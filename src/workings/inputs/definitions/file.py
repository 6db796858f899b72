"""The TOML file of definitions: reading it, and adding to it without losing its comments."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from workings.core.answers import Answer
from workings.core.errors import UsageError
from workings.core.files import read_text
from workings.core.stored import refuse_newer
from workings.core.text import did_you_mean, printable
from workings.replies import bound_names, needed_names

VERSION = 1
MAX_MB = 4
MAX_ENTRIES = 5000  # of terms, and of approved answers
MAX_NAME, MAX_MEANING, MAX_PROGRAM = 200, 4000, 20_000  # characters
_MOST_OF_A_VALUE = 200
_EXAMPLE = 'Under a line [terms], write each like: "net revenue" = "amount less refunds"'


@dataclass(frozen=True, slots=True, kw_only=True)
class Term:
    """What a word means here. With `always`, it bears on every question."""

    name: str
    meaning: str
    aliases: tuple[str, ...] = ()
    always: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class ApprovedAnswer:
    """A question with a program that a person approved. `value` is for people only."""

    question: str
    program: str
    language: str = "python"
    value: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Definitions:
    """The contents of a file of definitions."""

    terms: tuple[Term, ...] = ()
    answers: tuple[ApprovedAnswer, ...] = ()


def read_definitions(given: Any) -> Definitions:
    """Read the file at a path. Definitions that were already read are returned as they are.

    Raises:
        UsageError: It is missing, too large or wrongly written.
    """
    if isinstance(given, Definitions):
        return given
    if not isinstance(given, str | os.PathLike) or "\n" in os.fspath(given):
        raise UsageError("definitions= takes the path of a TOML file. Pass other text as context=.")
    text = read_text(os.path.expanduser(given), what="the definitions", max_mb=MAX_MB)
    return parse_definitions(text, f"the definitions {given}")


def parse_definitions(text: str, what: str = "the definitions") -> Definitions:
    """Check the text of a file of definitions. `what` names it in errors."""
    try:
        if len(text) > MAX_MB * 2**20:
            raise UsageError(f"they are over {MAX_MB} MB. Remove some.")
        return _definitions(tomllib.loads(text.removeprefix("\ufeff")))
    except tomllib.TOMLDecodeError as error:
        why = f"they are not valid TOML: {error}. {_syntax_advice(text, error)}"
    except RecursionError:
        why = f"they are nested too deeply. {_EXAMPLE}"
    except ValueError as error:  # ours, or a number too long to read
        why = str(error)
    raise UsageError(printable(f"Can't read {what}: {why}"))


def with_term(text: str, name: str, meaning: str | None) -> str:
    """The same file with a term added or replaced, or, for a meaning of None, removed."""
    document = _editable(text)
    terms = document.setdefault("terms", {})
    name = next((each for each in terms if _key(each) == _key(name)), name.strip())
    if meaning is None:
        terms.pop(name, None)
    elif isinstance(terms.get(name), Mapping):
        terms[name]["meaning"] = meaning
    else:
        terms[name] = meaning
    return _checked_text(document)


def with_approved(text: str, answer: Answer) -> str:
    """The same file with an answer approved, in place of any other to that question."""
    import tomlkit

    if answer.status != "answered" or not answer.derivation:
        raise UsageError("Only an answer that a program computed can be approved.")
    document, program = _editable(text), _whole_program(answer)
    entry = tomlkit.table()
    entry["question"] = answer.question
    entry["language"] = answer.derivation[-1].program.language
    is_plain = "'''" not in program and all(c.isprintable() or c in "\n\t" for c in program)
    quoted = f"'''\n{program}\n'''"
    entry["program"] = tomlkit.value(quoted) if is_plain else program
    entry["value"] = printable(answer.text or "")[:_MOST_OF_A_VALUE]
    if not document.get("answers"):
        document.pop("answers", None)
        document["answers"] = tomlkit.aot()
    answers = document["answers"]
    for at in reversed(range(len(answers))):
        if _key(answers[at]["question"]) == _key(answer.question):
            del answers[at]
    answers.append(entry)
    return _checked_text(document)


def without_approved(text: str, question: str) -> str:
    """The same file with no approved answer to this question."""
    document = _editable(text)
    answers = document.get("answers", [])
    for at in reversed(range(len(answers))):
        if _key(answers[at]["question"]) == _key(question):
            del answers[at]
    return _checked_text(document)


def _whole_program(answer: Answer) -> str:
    """A follow-up's program, after the earlier cells whose variables it reads."""
    program = answer.program or ""
    for cell in reversed(answer.earlier):
        if needed_names(program) & bound_names(cell.program.code):
            program = f"{cell.program.code}\n\n{program}"
    return program.strip()


def _editable(text: str) -> Any:
    import tomlkit

    parse_definitions(text)
    text = text.removeprefix("\ufeff")
    return tomlkit.parse(text if "version" in tomllib.loads(text) else f"version = 1\n\n{text}")


def _checked_text(document: Any) -> str:
    text: str = document.as_string()
    parse_definitions(text)
    return text


def _syntax_advice(text: str, error: Exception) -> str:
    place = re.search(r"at line (\d+)", str(error))
    line = "".join(text.split("\n")[int(place[1]) - 1 :][:1]) if place else ""
    if "overwrite" in str(error) or "twice" in str(error):
        return "A name is there twice. Keep one."
    if re.search("[“”„‘’]", line):
        return 'That line has curly quotes. Type straight ones: "'
    return _EXAMPLE


def _definitions(data: dict[str, Any]) -> Definitions:
    version = data.get("version", VERSION)
    refuse_newer(version, VERSION)
    if type(version) is not int or version < 1:
        raise UsageError(f"their version is {version!r:.40}. Write: version = {VERSION}")
    for key in data.keys() - {"version", "terms", "answers"}:
        raise UsageError(f"'{key:.80}' is not one of version, terms and answers. {_EXAMPLE}")
    terms, answers = data.get("terms", {}), data.get("answers", [])
    if not isinstance(terms, dict):
        raise UsageError(f"terms is not a table. {_EXAMPLE}")
    if not (isinstance(answers, list) and all(isinstance(each, dict) for each in answers)):
        raise UsageError("each approved answer must start with a line [[answers]].")
    if max(len(terms), len(answers)) > MAX_ENTRIES:
        raise UsageError(f"they have over {MAX_ENTRIES:,} terms or answers. Split the file.")
    seen: dict[str, str] = {}
    for name in terms:
        if seen.setdefault(_key(name), name) != name:
            raise UsageError(f"the term '{name:.80}' is there twice. Keep one.")
    return Definitions(
        terms=tuple(_term(name, entry) for name, entry in terms.items()),
        answers=tuple(_answer(number, entry) for number, entry in enumerate(answers, 1)),
    )


def _term(name: str, entry: Any) -> Term:
    where = f"the term '{name:.80}'"
    entry = entry if isinstance(entry, dict) else {"meaning": entry}
    _check_keys(entry, ("meaning", "aliases", "always"), where)
    aliases, always = entry.get("aliases", []), entry.get("always", False)
    if not isinstance(always, bool):
        raise UsageError(f"in {where}, always must be true or false.")
    aliases = aliases if isinstance(aliases, list) else [aliases]
    return Term(
        name=_text(name, "a term's name", MAX_NAME),
        meaning=_text(entry.get("meaning"), f"the meaning of {where}", MAX_MEANING),
        aliases=tuple(_text(each, f"an alias of {where}", MAX_NAME) for each in aliases),
        always=always,
    )


def _answer(number: int, entry: dict[str, Any]) -> ApprovedAnswer:
    where = f"approved answer {number}"
    _check_keys(entry, ("question", "program", "language", "value"), where)
    return ApprovedAnswer(
        question=_text(entry.get("question"), f"the question of {where}", MAX_MEANING),
        program=_text(entry.get("program"), f"the program of {where}", MAX_PROGRAM),
        language=_text(entry.get("language", "python"), f"the language of {where}", 20).lower(),
        value=str(entry.get("value", "")),
    )


def _check_keys(entry: dict[str, Any], known: tuple[str, ...], where: str) -> None:
    for key in entry.keys() - set(known):
        raise UsageError(f"{where} has the unknown key '{key:.80}'. {did_you_mean(key, known)}")


def _text(value: Any, what: str, limit: int) -> str:
    text = str(value) if type(value) in (int, float) else value  # "VAT rate" = 0.19
    if not (isinstance(text, str) and text.strip()):
        raise UsageError(f"{what} is missing, or is not text. Write it between quotes.")
    if len(text) > limit:
        raise UsageError(
            f"{what} has {len(text):,} characters, and the limit is {limit:,}. Shorten it."
        )
    return text.strip()


def _key(text: str) -> str:
    return " ".join(text.casefold().split())
