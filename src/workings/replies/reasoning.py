"""Setting a model's reasoning apart, so that a draft in it never runs."""

import functools
import re

from workings.replies.fences import blocks, dedent
from workings.replies.python import parses

_OPENING = re.compile(r"\s*<(think|thinking|reasoning)>")
# A closing tag before a quote mark ends a string in a program, and not the reasoning.
_CLOSING = re.compile(r"""</(?:think|thinking)>(?!["'])""")
_COMMENTS = {"sql": r"--[^\n]*|/\*.*?(?:\*/|\Z)", "javascript": r"//[^\n]*|/\*.*?(?:\*/|\Z)"}
_COMMENTS |= dict.fromkeys(("c", "cpp", "go", "rust"), _COMMENTS["javascript"])
_STRINGS = r"""(?P<long>'{3}|"{3}|`).*?(?:(?P=long)|\Z)|(["'])(?:\\.|(?!\2)[^\\\n])*\2?"""
_MOST_TAGS = 20


def split_reasoning(reply: str) -> tuple[str, str]:
    """Return a reply's reasoning and its text.

    Some servers put the opening tag in the prompt, so a closing tag alone counts, unless it is in
    a program's comment or string. Reasoning that never closes leaves no text.
    """
    if _OPENING.match(reply):
        thoughts, text = [], reply
    elif closing := _first_outside_code(_CLOSING, reply):
        thoughts, text = [reply[: closing.start()].strip()], reply[closing.end() :]
    else:
        return "", reply
    while opening := _OPENING.match(text):
        text, tag = text[opening.end() :], re.compile(f"</{opening[1]}>")
        closing = _first_outside_code(tag, text) or tag.search(text)
        thoughts.append(text[: closing.start() if closing else None].strip())
        text = text[closing.end() :] if closing else ""
    return "\n".join(thoughts), text.lstrip("\r\n")


def _first_outside_code(tag: re.Pattern[str], text: str) -> re.Match[str] | None:
    for number, found in enumerate(tag.finditer(text)):
        if number == _MOST_TAGS or not _is_in_code(text, found.start()):
            return found
    return None


def _is_in_code(text: str, position: int) -> bool:
    is_fenced, is_quoted = _state_after(text[: position + 1])
    if not is_quoted:
        return False
    if not is_fenced:
        return parses(dedent(text))
    # A fence that opens next shows that the one before was a draft, left open in the reasoning.
    following = re.compile(r"```(\w?)").search(text, position)
    return not (following and following[1])


@functools.lru_cache(maxsize=32)  # a reply that streams is split again at every piece
def _state_after(start: str) -> tuple[bool, bool]:
    """Whether the last character is in an open block, and whether in a comment or a string."""
    block = next((each for each in blocks(start) if not each.closed), None)
    code, language = (block.text, block.language) if block else (start, "python")
    pattern = "|".join((_STRINGS, _COMMENTS.get(language, r"#[^\n]*")))
    spans = re.finditer(pattern, code, re.DOTALL)
    return block is not None, any(span.end() == len(code) for span in spans)
