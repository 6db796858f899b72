"""Compiling the equations in a chain of thought into a program."""

import ast
import builtins
import keyword
import re
from dataclasses import dataclass
from decimal import Decimal

from workings.core.syntax import parse_python
from workings.replies.figures import FIGURE
from workings.replies.stated import stated_answer

_SPELLINGS = (
    (
        r"<<[^<>]{0,200}>>|\\(?:left|right|[()\[\]!,])|\\?[$€£¥]|(?<!\S)\*\*(?=\S)|(?<=\S)\*\*(?![\d(])",
        "",
    ),
    (r"(?<![\w.])\.(?=\d)", "0."),
    (r"(?<=\d)(?=(?:[kmc]?m|[km]g|ml|oz|lbs?|ft|mph)\b)", " "),
    (r"\\(?:text|mathrm|boxed)\{([^{}]*)\}", r"\1"),
    (r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))"),
    (r"\\times|\\cdot|[×·]|(?<=[\d)%]) ?[xX] ?(?=[\d(])|(?<=[a-z]{2}) x (?=\d)", " * "),
    (r"\\div|÷", " / "),
    (r"\\approx|≈", "="),
    (r"\\%", "%"),
    (r"[−–]", "-"),
    (r"\^", "**"),
    (r"(?<=%) of (?=[\d(])|(?<=\d/\d) of (?=[\d(])", " * "),
    (r"(?<![\d.,/])(\d+) (\d+/\d+)\b", r"(\1 + \2)"),
    (r"(?<=\d)\(", " * ("),
)
_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_WORD = r"(?!(?:so|and|or|is|are|then|which|but|if|to|because)\b)[A-Za-z]{2,}"
_UNIT = rf"(?: (?:{_WORD}|a)(?:/[A-Za-z]+)?){{0,7}}"
# Spaces and brackets can match in only one way, or a long sum would take exponential time.
_OPERAND = rf"[(\s]*+-?[(]*+{_NUMBER}%?{_UNIT}(?:\s*\){_UNIT})*"
_EXPRESSION = re.compile(rf"(?<![\w.,:]){_OPERAND}(?:\s*(?:\*\*|[-+*/]){_OPERAND})*\s*$")
_RESULT = re.compile(rf"\s*(-?{_NUMBER})(?:/(\d+)(?![\d.,]\d))?(%?)(?![\w:]|[.,]\d)({_UNIT})")
_LONGEST_SENTENCE, _MOST_SENTENCES = 600, 200
_MOST_OPERATIONS = 150  # writing out a longer expression would overflow the stack


@dataclass(slots=True)
class _Step:
    name: str
    claimed: Decimal  # what the model says that it comes to
    used: bool = False


def compile_equations(reasoning: str, question: str) -> str | None:
    """Return a program that redoes the reasoning's arithmetic, or None if none gives its answer.

    Wherever the model uses a result that it worked out earlier, the program uses that step's
    variable, so that a slip is not carried forward.
    """
    given = {_decimal(figure) for figure in FIGURE.findall(question)}
    steps: list[_Step] = []
    lines: list[str] = []
    for sentence in re.split(r"\n|(?<=[.!?]) +(?=[A-Z])", reasoning)[:_MOST_SENTENCES]:
        sides = _normalised(sentence).split("=") if len(sentence) <= _LONGEST_SENTENCE else []
        if assignments := _assignments(sides, steps, given):
            lines += [*_comment(sentence), *assignments]
    stated = _RESULT.match(_normalised(stated_answer(reasoning) or "")[:_LONGEST_SENTENCE])
    claimed = _claimed(stated) if stated else None
    final = next((step for step in reversed(steps) if step.claimed == claimed), None)
    return "\n".join((*lines, f"answer = {final.name}")) if final else None


def _comment(sentence: str) -> list[str]:
    """The words before the equation. The model's own results are left out: they may be wrong."""
    words = " ".join(sentence.partition("=")[0].split())
    start = re.search(
        r"\\[(\[a-z]|[($]*\d[\d,.%]*(?: [a-z]+)? ?[-+*/×÷x^] ?[($]*\d[^,]*(?:,\d[^,]*)*$", words
    )
    words = words[: start.start() if start else None].strip()
    return [f"# {words} …"] if re.search("[A-Za-z]", words) and words.isprintable() else []


def _normalised(text: str) -> str:
    for spelling, plain in _SPELLINGS:
        text = re.sub(spelling, plain, text)
    return re.sub(r"\s+", " ", text)


def _assignments(sides: list[str], steps: list[_Step], given: set[Decimal]) -> list[str]:
    """Compile one sentence. In `a + b * c = a + d = e`, the first side holds the whole plan."""
    assignments = []
    pending: str | None = None
    for side in sides:
        result = _RESULT.match(side)
        goes_on = result and re.match(r"\s*[-+*/]\s*[\d(]", side[result.end() :])
        if pending and result and not goes_on:
            name = _name(result[4], steps)
            assignments.append(f"{name} = {_code(pending, bool(result[3]), steps, given)}")
            steps.append(_Step(name, _claimed(result)))
            pending = None
        if not (pending and _EXPRESSION.match(side.strip())):
            pending = _trailing_expression(side)
    return assignments


def _trailing_expression(side: str) -> str | None:
    found = _EXPRESSION.search(side)
    # After an operator it is only the end of something larger, such as `x + 3 * 4`.
    if not found or re.search(r"[\w)]\s*[-+*/]\s*$", side[: found.start()]):
        return None
    if found[0].lstrip().startswith("-") and re.search(r"\b[a-z]\s*$", side[: found.start()]):
        return None
    expression = re.sub(r"/?[A-Za-z]+", "", found[0]).strip()
    while expression.startswith("(") and expression.count("(") > expression.count(")"):
        expression = expression[1:].lstrip()
    tree = parse_python(re.sub(rf"{_NUMBER}%?", "1", expression))
    operations = sum(isinstance(node, ast.BinOp) for node in ast.walk(tree or ast.Pass()))
    return expression if 0 < operations <= _MOST_OPERATIONS else None


def _code(expression: str, in_percent: bool, steps: list[_Step], given: set[Decimal]) -> str:
    fresh = [step for step in steps if not step.used]

    def operand(figure: re.Match[str]) -> str:
        number = _decimal(figure[1])
        # A number that the question gives too stands for a result only once.
        sources = [s for s in (fresh if number in given else steps) if abs(s.claimed) == number]
        step = next((s for s in reversed(sources) if s in fresh), sources[-1] if sources else None)
        text = f"{number:f}"
        if step:
            fresh[:] = [other for other in fresh if other is not step]
            step.used = True
            text = step.name if step.claimed >= 0 else f"(-{step.name})"
        return f"({text} / 100)" if figure[2] and not in_percent else text

    code = ast.unparse(ast.parse(re.sub(rf"({_NUMBER})(%?)", operand, expression)))
    if in_percent and re.fullmatch(rf"{_NUMBER}% ?\* ?{_NUMBER}%", expression):
        return f"{code} / 100"
    is_ratio = in_percent and "%" not in expression and "/" in expression
    return f"({code}) * 100" if is_ratio and not re.search(r"\b100\b", expression) else code


def _claimed(result: re.Match[str]) -> Decimal:
    number = _decimal(result[1])
    return number / int(result[2]) if result[2] and int(result[2]) else number


def _decimal(figure: str) -> Decimal:
    return Decimal(figure.replace(",", ""))


def _name(unit: str, steps: list[_Step]) -> str:
    word = next(iter(re.findall(r"[a-z]+", unit.lower())), "")
    reserved = keyword.iskeyword(word) or hasattr(builtins, word) or word in ("answer", "ans")
    if len(word) < 3 or reserved or word in ("the", "per", "each", "more", "left", "total"):
        return f"step_{len(steps) + 1}"
    return f"{word}_{len(steps) + 1}" if any(step.name == word for step in steps) else word
