"""Follow-ups that have an earlier answer's value typed in, which no rerun would change."""

import re

from workings.core.answers import Answer
from workings.core.text import excerpt
from workings.workspace.analysis import Analysis
from workings.workspace.contents import Contents, StoredAnswer

_NUMBER = re.compile(r"(?<![\w.])\d[\d_]*(?:\.\d+)?")
_ORDINARY = {100, 360, 365, 1000}


async def stale_figure(
    analysis: Analysis, contents: Contents, stored: StoredAnswer, answer: Answer
) -> str | None:
    """Why the program can't be trusted now, if one of its figures is such a value."""
    code = " ".join(each.program.code for each in (*answer.earlier, *answer.derivation))
    typed = _figures(code) - _figures(answer.question.replace(",", "")) - _ORDINARY
    for old in contents.answers.values() if typed else ():
        if old.turn >= stored.turn or old.files != stored.files or not old.programs:
            continue
        was, now = await analysis.text(old), contents.current[old.turn]
        if not (_NUMBER.fullmatch(was.lstrip("-")) and _figures(was) & typed):
            continue
        if contents.out_of_date(now) or await analysis.text(now) != was:
            return (
                f"Its program has {was} typed in, which was the answer to "
                f"“{excerpt(old.question, 80)}”, and is out of date."
            )
    return None


def _figures(text: str) -> set[float]:
    """Those of three digits or more. A shorter one equals an answer too often by chance."""
    found = (each.replace("_", "") for each in _NUMBER.findall(text))
    return {float(each) for each in found if len(each.replace(".", "").lstrip("0")) > 2}
