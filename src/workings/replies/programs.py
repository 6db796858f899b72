"""Finding the program in a reply."""

import dataclasses
import re

from workings.replies import python
from workings.replies.fences import Block, blocks, dedent
from workings.replies.mending import with_main_called, with_real_line_ends

_ANNOUNCES_OUTPUT = re.compile(
    r"\b(outputs?|prints?|printed|gives?|returns?|results?( is)?|we get|you get)\W{0,6}$", re.I
)
_SENTENCE = re.compile(
    r"(?!(?:if|elif|else|for|while|def|class|try|except|with|return|import|from)\b)"
    r"[*_]*[^\W\d][^=\n]*(?: [^=\n]*\w|[.:!?])[.:!?*)]*"
)
_REMARK = re.compile(r"|[*_#]* ?(?:[A-Z][a-z'’]+|I|A|SQL)\b(?![.(]\w).*[.:!?][*_)]*")
_STARTS_LIKE = {
    "python": r"(import \w|from \S+ import|def \w+\(|print\(|for .+ in .+:|[a-z_]\w* *[-+*/]?= )",
    "sql": r"(?i:select\s.+(\sfrom\s|[-+*/(])|with\s+(recursive\s+)?\w+.*?\sas\s*\()",
    "javascript": r"((const|let|var) +\w+ *=|function \w+\(|console\.log\(|answer *= )",
    "bash": r"(#!/|(echo|printf|awk|expr|seq) |\w+=\S)",
    "c": r"(#include\b|int main\()",
    "cpp": r"(#include\b|int main\()",
    "go": r"package main\b",
    "rust": r"(use \w+::|fn \w+\(|#!?\[)",
}
# Of several blocks that have this, each is a whole program, and the last is meant.
_MAIN = {"c": r"\bint +main *\(", "go": r"\bfunc +main *\(", "rust": r"\bfn +main *\("}
_MAIN["cpp"] = _MAIN["c"]
_MOST_PROSE_LINES = 20


def find_program(reply: str, language: str = "python") -> str | None:
    """Return the program in a reply whose reasoning has been removed, or None if it has none.

    Several blocks are one program, unless a later one starts afresh. What comes after an output
    that the model made up is left out, since it builds on that output.
    """
    reply = plain_lines(reply)
    found = code_blocks(reply, language)
    parts = [block.text for block in found]
    if not found:
        code = _unmarked(with_real_line_ends(reply.strip("\n"), language), language)
    elif language == "python":
        code = _joined_python([_without_prompts(part) for part in parts])
    elif language in _MAIN:
        whole = [part for part in parts if re.search(_MAIN[language], part)]
        code = whole[-1] if len(whole) > 1 else "\n".join(parts)
    else:
        code = parts[-1] if language == "sql" else "\n".join(parts)
    return code and with_main_called(code, language)


def first_cell(reply: str, language: str) -> tuple[str, str] | None:
    """Return the code up to the first block with an output, and the reply up to there.

    Whatever follows was written without seeing that output, so it is guesswork.
    """
    reply = plain_lines(reply)
    found = code_blocks(reply, language)
    if not found:
        return (reply, reply) if language == "python" and _is_bare_cell(reply) else None
    shows = (n for n, block in enumerate(found, 1) if python.gives_value(block.text))
    found = found[: next(shows, len(found)) if language == "python" else 1]
    return "\n".join(_without_prompts(block.text) for block in found), reply[: found[-1].end]


def _is_bare_cell(reply: str) -> bool:
    return bool(re.search(r"\b(print|display)\(", reply)) and python.does_something(reply)


def has_whole_program(reply: str, language: str = "python") -> bool:
    """Whether a reply that is still being written has just closed a program that gives a value."""
    if not reply.rstrip().endswith(("```", "</code>")):
        return False
    found = code_blocks(plain_lines(reply), language)
    if not (found and found[-1].closed):
        return False
    code = found[-1].text
    return language != "python" or python.gives_value(code) or not python.parses(code)


def plain_lines(reply: str) -> str:
    """Give a reply plain line ends."""
    return reply.replace("\r\n", "\n").replace("\r", "\n")


def code_blocks(reply: str, language: str) -> list[Block]:
    """The blocks in `language`, up to the first output that the model wrote for them."""
    tagged: list[Block] = []
    untagged: list[Block] = []
    for block in blocks(reply):
        block = dataclasses.replace(block, text=with_real_line_ends(block.text, language))
        if block.language == "output" or (
            (tagged or untagged) and _is_output(block, reply, language)
        ):
            if tagged or untagged:
                break
        elif block.language == language and block.text:
            tagged.append(block)
        elif not block.language and (
            _looks_like_code(block.text, language) or _is_tagged_expression(block, reply)
        ):
            untagged.append(block)
    return tagged or untagged


def _is_output(block: Block, reply: str, language: str) -> bool:
    if block.language == language:  # such as a fence tagged python with only `1581` in it
        return bool(re.fullmatch(r"[-+\d\s.,\[\]()]*\d[\])\s]*", block.text)) and not (
            python.does_something(block.text)
        )
    announced = _ANNOUNCES_OUTPUT.search(reply[max(block.start - 40, 0) : block.start])
    return bool(announced) and "print(" not in block.text


def _is_tagged_expression(block: Block, reply: str) -> bool:
    """`<code>total + 9</code>` is a cell, where `<code>total</code>` in a sentence is a mention."""
    marked = reply[block.start : block.end]
    stands_out = "\n" in marked or re.search(r"[-+*/%\[]", block.text)
    return marked.startswith("<code") and bool(stands_out and python.needed_names(block.text))


def _looks_like_code(text: str, language: str) -> bool:
    if language == "python" and python.does_something(_without_prompts(text)):
        return True
    start = _STARTS_LIKE.get(language, ".")
    return bool(re.match(rf"(?:(?:#(?!!)|--|//)[^\n]*\n\s*)*{start}", text[:2000], re.DOTALL))


def _unmarked(reply: str, language: str) -> str | None:
    """A program with no fence, perhaps between sentences. Never a part of one."""
    text = dedent(reply)
    if text.startswith("`") and text.endswith("`") and text.count("`") == 2:
        text = text[1:-1]
    if language == "python":
        if python.does_something(code := _without_prompts(text)):
            return code
        if python.gives_value(code := _between_sentences(text)) and python.does_something(code):
            return code
    else:
        text = _without_remarks(text, language)
    return text if _looks_like_code(text, language) else None


def _without_remarks(text: str, language: str) -> str:
    """Code in a language that we don't parse, without the whole sentences before and after it."""
    if language == "sql":
        text = re.sub(r"\A([A-Z][a-z][^\n'\"]{0,200}:) +(?=(SELECT|WITH) )", "\\1\n", text)
    lines = text.split("\n")
    for end in (0, -1):
        for _ in range(_MOST_PROSE_LINES):
            if lines and _REMARK.fullmatch(lines[end].rstrip()[:1000]):
                lines.pop(end)
    return dedent("\n".join(lines))


def _between_sentences(text: str) -> str:
    def is_prose(line: str) -> bool:
        short = line.rstrip()[:300]
        return not short or (bool(_SENTENCE.fullmatch(short)) and not python.does_something(short))

    lines = text.split("\n")
    for end in (0, -1):
        for _ in range(_MOST_PROSE_LINES):
            if lines and is_prose(lines[end]):
                lines.pop(end)
    return dedent("\n".join(lines))


def _without_prompts(code: str) -> str:
    """Turn a copy of an interactive session into a program, without the outputs in it."""
    if not code.startswith(">>> "):
        return code
    return "\n".join(line[4:] for line in code.split("\n") if line.startswith((">>> ", "... ")))


def _joined_python(parts: list[str]) -> str:
    kept = parts[0]
    for part in parts[1:]:
        builds_on_it = python.needed_names(part) & python.bound_names(kept)
        finished = python.gives_value(kept) or not python.parses(kept)
        starts_afresh = finished and python.gives_value(part) and not builds_on_it
        kept = part if starts_afresh else f"{kept}\n{part}"
    return kept
