"""Finding the final answer that a reply states in words, by bounded text work alone."""

import itertools
import re

from workings.replies.reasoning import split_reasoning

_WINDOW = 30_000  # an answer comes at the end, so only this many characters are searched
_LONGEST_LINE = 2_000

_BOX = re.compile(r"\\(?:boxed|fbox|framebox)\b ?")
_BETWEEN_BOXES = re.compile(r"(?:[\s$,;]|\\[()\[\] ,;]|\\q?quad|\\text|[{}]|and|or|\w ?=)*")
_MARKER = re.compile(
    r"^#### ?(?=[-+$\\(.]*\d+(?!\d|\. \w)|.*\Z)|(?<= )#### |<answer>"
    r"|\banswers?\**(?: to (?:the|this|your) \w+)? (?:is|are|would be|will be|should be)\b[*:]*"
    r"|\banswers?\** ?[:=]\**|^[#* ]{0,8}final answer\**$"
    r"|\bcorrect (?:option|choice) is\b:?",
    re.IGNORECASE | re.MULTILINE,
)
_QUESTION_HEADING = re.compile(
    r"^[#*\[ ]{0,8}(?:(?:New |Next )?(?:Question|Problem|Exercise)|Q|Human|User) ?\d{0,3}\**[:\]]",
    re.MULTILINE | re.IGNORECASE,
)
_HASH_ANSWER = re.compile(r"(?<!#)#### ?[-+$]*\d[\d,./%]*[ \t]*$", re.MULTILINE)
_ASKS = re.compile(r"\?|\b(?:Find|Calculate|Compute|Determine|Solve)\b")
_SECOND_THOUGHTS = re.compile(
    r"\b(?:Wait|Actually|Hmm|Oops|Correction|Sorry)\b|(?i:\bmy mistake|\b(?:re|double-)check)"
)
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b[ap]\.m)(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\bDr)(?<!\bRs)(?<!\bSt)\.\s"
    r"|(?<=^[A-Z])\.\s|</answer>|,? (?:because|since)\b|, (?:which|as|so|not|I)\b"
)
_DISPLAY = re.compile(r"\\\[(.+?)\\\]|\$\$(.+?)\$\$", re.DOTALL)
_MATH = r"\$[^$\n]{0,200}[^$\s]\$(?!\d)|\\\(.{1,200}?\\\)|\\text\w* ?\{[^{}]{0,200}\}"
_TOKEN = re.compile(rf"(?:{_MATH}|\S)+|\n")
_WORD = re.compile(r"[(\"'*]*(?:[^\W\d_][^\W\d_'’-]*[-'’]?[^\W\d_]{1,40}|I|[aA])[)\"'*.,:;!?]*")
_JOINING = {"or", "and", "maybe", "perhaps", "possibly", "pi", "mod"}
_SCALES = {"percent", "thousand", "million", "billion", "trillion", "am", "pm"}
_MONTH = re.compile(
    r"(?:Jan|Febr?)(?:uary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|(?:Sept?|Nov|Dec)(?:ember)?|Oct(?:ober)?"
)


def stated_answer(text: str) -> str | None:
    """Return the answer that `text` ends on, as it was written, or None if it gives none.

    In order: a marked answer; the whole text, if it is one line with no prose; the last number or
    formula. Alternatives stay together, so "23 or 24" is never read as 24. Reasoning is skipped.
    """
    text = split_reasoning(text)[1].strip()[-_WINDOW:]
    if (marked := marked_answer(text)) is not None:
        return marked or None
    one_line = "\n" not in text and len(text) <= _LONGEST_LINE
    if one_line and not is_prose(text):
        return _trim(text) or None
    return last_formula(text) or (_trim(text) if one_line else None)


def marked_answer(text: str) -> str | None:
    r"""Return what is in the last `\boxed`, or follows the last "####" or "the answer is".

    It is empty if a box was opened and never closed, and None if nothing is marked.
    """
    return _last_marked(_before_next_question(text)[-_WINDOW:])


def _before_next_question(text: str) -> str:
    """A model that is not stopped may go on to ask itself a new question, and answer that."""
    start = text[:_WINDOW]
    for heading in list(_QUESTION_HEADING.finditer(start))[:5]:
        if _last_marked(start[: heading.start()]):
            text = start = start[: heading.start()]
            break
    for first, second in itertools.pairwise(_HASH_ANSWER.finditer(start)):
        between = start[first.end() : second.start()]
        if _ASKS.search(between) and not _SECOND_THOUGHTS.search(between):
            return start[: first.end()]
    return text


def _last_marked(text: str) -> str | None:
    if boxes := list(_BOX.finditer(text)):
        return _last_boxes(text, [box.span() for box in boxes[-50:]])
    for marker in reversed(list(_MARKER.finditer(text))[-5:]):
        rest = text[marker.end() :].lstrip()[:_LONGEST_LINE]
        if display := _DISPLAY.match(rest):
            return _trim(display[1] or display[2])
        if answer := _trim(_SENTENCE_END.split(rest.partition("\n")[0], maxsplit=1)[0]):
            return answer
    return None


def is_prose(text: str) -> bool:
    """Whether `text` has words in it beyond a label or a unit."""
    tokens = _TOKEN.findall(text[-_LONGEST_LINE:])
    return sum(_is_word(token) and _bare(token) not in _JOINING for token in tokens) >= 2


def last_formula(text: str) -> str | None:
    """Return the last stretch of `text` that has a digit and no ordinary word, unless denied."""
    tokens = _TOKEN.findall(text[-2 * _LONGEST_LINE :])
    end = len(tokens)
    while end:
        if not re.search(r"\d", tokens[end - 1]):
            end -= 1
            continue
        start = end - 1
        while start and _continues(tokens[start - 1]) and not _ends_sentence(tokens[start - 1]):
            start -= 1
        if start and re.fullmatch(r"not|than|\w+n['’]t", _bare(tokens[start - 1])):
            end = start
            continue
        while end < len(tokens) and _completes(tokens[end - 1], tokens[end]):
            end += 1
        if tokens[start] in ("-", "*") and tokens[start - 1] == "\n":
            start += 1  # a bullet, not a sign
        if _bare(tokens[start]) == "or" and start > 1 and re.search(r"\d", tokens[start - 2]):
            start -= 2  # "23 apples or 24 apples"
        while _bare(tokens[start]) in _JOINING - {"pi"}:
            start += 1
        return _result_of(_trim(" ".join(tokens[start:end])))
    return None


def _result_of(formula: str) -> str:
    """Of a sum that is worked out, such as "3 x 4 = 12", keep the result."""
    working, equals, result = formula.rpartition("=")
    if equals and not re.search(r"[<>!,]$|\b(?:or|and)\b|, |[A-Za-z]", working.replace(" x ", "")):
        return _trim(result)
    return formula


def _last_boxes(text: str, boxes: list[tuple[int, int]]) -> str:
    """Boxes side by side are one answer, so that a row of guesses does not pass as its last."""
    contents: list[str] = []
    following = None
    for start, opening in reversed(boxes):
        content, end = _argument(text, opening)
        if following is not None and (
            not 0 <= following - end <= 40 or not _BETWEEN_BOXES.fullmatch(text[end:following])
        ):
            break
        if content not in contents:
            contents.insert(0, content)
        following = start
    return ", ".join(contents) if all(contents) else ""


def _argument(text: str, start: int) -> tuple[str, int]:
    if not text.startswith("{", start):
        bare = re.split(r"[$\s]", text[start : start + 200], maxsplit=1)[0]
        return _trim(bare), start + len(bare)
    depth = 0
    for brace in re.finditer(r"\\.|[{}]", text[start:]):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return text[start + 1 : start + brace.start()].strip(), start + brace.end()
    return "", len(text)


def _bare(token: str) -> str:
    return token.strip("()\"'*.,:;!?").lower()


def _is_word(token: str) -> bool:
    return len(token) < 60 and _WORD.fullmatch(token) is not None


def _continues(token: str) -> bool:
    if token == "\n":
        return False
    return not _is_word(token) or _bare(token) in _JOINING or bool(_MONTH.fullmatch(token))


def _completes(last: str, token: str) -> bool:
    if _ends_sentence(last) or last.endswith(","):
        return False
    return _bare(token) in _SCALES | {"pi"} or (token != "\n" and not _is_word(token))


def _ends_sentence(token: str) -> bool:
    return token.rstrip("*").endswith((".", "?", ":"))


def _trim(answer: str) -> str:
    """Drop the emphasis, punctuation and math delimiters around an answer."""
    answer = answer.strip().lstrip("*:`").rstrip("*`,;: ")
    if not re.search(r"\b[AaPp]\.[Mm]\.$|\.\.$", answer):
        answer = answer.removesuffix(".")
    answer = answer.strip("*` ")
    for opening, closing in (("$$", "$$"), ("$", "$"), (r"\(", r"\)"), (r"\[", r"\]")):
        inner = answer[len(opening) : -len(closing)]
        if answer.startswith(opening) and answer.endswith(closing) and opening not in inner:
            return inner.strip()
    return answer
