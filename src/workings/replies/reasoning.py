"""Setting a model's reasoning apart, so that a draft in it never runs."""

import re

_OPENING = re.compile(r"\s*<(think|thinking|reasoning)>")
# A closing tag after a quote mark is a string in a program, not the end of reasoning.
_CLOSING = re.compile(r"""</(?:think|thinking)>(?!["'])""")


def split_reasoning(reply: str) -> tuple[str, str]:
    """Return a reply's reasoning and its text.

    Some servers put the opening tag in the prompt, so a closing tag alone counts. Reasoning that
    never closes leaves no text.
    """
    if opening := _OPENING.match(reply):
        reasoning, closed, text = reply[opening.end() :].partition(f"</{opening[1]}>")
        if not closed:
            return reasoning.strip(), ""
    elif closing := _CLOSING.search(reply):
        reasoning, text = reply[: closing.start()], reply[closing.end() :]
    else:
        return "", reply
    thoughts = [reasoning.strip()]
    while opening := _OPENING.match(text):
        reasoning, _, text = text[opening.end() :].partition(f"</{opening[1]}>")
        thoughts.append(reasoning.strip())
    return "\n".join(thoughts), text.lstrip("\r\n")
