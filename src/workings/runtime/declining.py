"""Recognising a reply that declines a question, or asks the user one."""

import re

from workings.core.text import excerpt, printable
from workings.replies import blocks, marked_answer
from workings.runtime.outcome import Outcome

UNANSWERABLE, NEEDS_CLARIFICATION = DECLINED = ("unanswerable", "needs_clarification")

_MOST_CHARACTERS = 600
_MARKER = r"(unanswerable|needs\\?[_ ]clarification)"
_MARKED_LINE = re.compile(rf"(?im)^[ \t*`>#-]{{0,8}}{_MARKER}[*`]{{0,2}}(?:[ \t]?[:.–—-]|$)")
# Small models put the marker where they were told to put a result.
_MARKED_PROGRAM = re.compile(
    rf"(?is)(?:answer ?= ?|print\(|select |#|--|//)? ?[\"']?{_MARKER}\b([^\n]*)\s*"
)
_DATA = r"(data ?(set|base|frame)?|tables?|files?|sheet|schema|documents?|columns?)"
_CANNOT = r"(can ?not|can[’']t|unable to|not possible to|impossible to|no way to)"
_LACKS_DATA = re.compile(
    rf"(?i)\b{_DATA}\b[^.\n]{{0,40}}\b(do(es)? ?n[o’']t (contain|include|have|hold|record|provide"
    r"|track|cover|say|specify)|(has|have|contains?|holds?|includes?|records?) no|lacks?)\b"
    r"|\bno\b[^.\n]{0,40}\b(columns?|fields?|data|information)\b"
    r"|\b(not enough|insufficient) (data|information)"
    r"|(\bnot|n[’']t|\bmissing)( available| present| included| recorded)?"
    rf" (in|from) th[^.\n]{{0,30}}{_DATA}"
    rf"|\b{_CANNOT} (be )?(determin|calculat|comput|answer|deriv)"
)
_ALL_IS_WELL = re.compile(
    r"(?i)\b(no|n[o’']t (contain|include|have)( any)?) (missing|null|blank|empty|duplicate|need)"
)
_CANNOT_SEE_DATA = re.compile(
    r"(?i)\b(access to|without (seeing|running|executing)|(run|execute) (the |any )?code"
    r"|(share|upload|paste) the)\b"
)
_STATES_A_RESULT = re.compile(r"(?i)(\b(comes to|(answer|total|result|sum) is)|=) \W{0,4}\d")
_ASKS_BACK = re.compile(
    r"(?i)\b(do you (mean|want)|did you mean|clarify|specify|which|should I|how (do|should)"
    r"|what (do|does|counts))\b[^?\n]{0,300}\?(?![^?]{80})|\bplease (clarify|specify)\b"
)
_DEFAULT_REASONS = {
    UNANSWERABLE: "The model found that the data can't answer this.",
    NEEDS_CLARIFICATION: "What exactly do you mean? Say it in more detail.",
}


def marked_decline(reply: str) -> Outcome | None:
    """The outcome of a reply that says `unanswerable` or `needs_clarification`, as it is taught."""
    found = list(blocks(reply))
    if line := _MARKED_LINE.search(reply[: found[0].start] if found else reply):
        return _declined(line[1], line.string[line.end() :])
    if program := _MARKED_PROGRAM.fullmatch((found[0].text if found else reply).strip()):
        return _declined(program[1], program[2].strip("\"'); "))
    return None


def decline_in_words(reply: str, question: str) -> Outcome | None:
    """The same for a reply with no program that says so in its own words, and states no result."""
    if marked_answer(reply) or _STATES_A_RESULT.search(reply) or _CANNOT_SEE_DATA.search(reply):
        return None
    reply_alone = _ALL_IS_WELL.sub("", reply.replace(question, ""))  # small models echo it
    if _ASKS_BACK.search(reply_alone):
        return _declined(NEEDS_CLARIFICATION, reply)
    return _declined(UNANSWERABLE, reply) if _LACKS_DATA.search(reply_alone) else None


def _declined(marker: str, words: str) -> Outcome:
    failure = UNANSWERABLE if marker.lower() == UNANSWERABLE else NEEDS_CLARIFICATION
    words = " ".join(words.lstrip(" :*-.").split())
    words = printable(excerpt(words, _MOST_CHARACTERS))
    return Outcome(failure=failure, error=words or _DEFAULT_REASONS[failure])
