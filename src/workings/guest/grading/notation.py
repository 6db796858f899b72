"""Removing what only changes how an answer looks: fonts, spacing, delimiters, Unicode signs."""

import re
import unicodedata

_SIGNS = str.maketrans(
    {
        "−": "-", "–": "-", "—": "-", "⁄": "/", "÷": "/", "’": "'", "′": "'", "。": ".", "、": ",",
        "×": r"\times ", "·": r"\cdot ", "⋅": r"\cdot ", "π": r"\pi ", "∞": r"\infty ",
        "±": r"\pm ", "∓": r"\mp ", "≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": r"\ne ",
        "≈": r"\approx ", "∪": r"\cup ", "∩": r"\cap ", "∈": r"\in ", "∅": r"\emptyset ",
        "∀": r"\forall ", "∃": r"\exists ", "∠": r"\angle ", "⟨": "(", "⟩": ")",
        "α": r"\alpha ", "β": r"\beta ", "θ": r"\theta ", "λ": r"\lambda ", "ω": r"\omega ",
    }
)  # fmt: skip
_FONT = r"\\(?:text(?:bf|it|rm|normal|sf|tt)?|math(?:rm|bf|it|sf)|mbox|boldsymbol|boxed|underline)"
_STYLED = re.compile(_FONT + r"\s?\{((?:[^{}]|\{[^{}]*\})*)\}")
_BRACKETED = r"\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)"

# What Unicode's own normalisation would flatten into plain digits.
_BEFORE = (
    (r"[⁰¹²³⁴-⁹⁺⁻ⁿ]+", r"^{\g<0>}"),
    (r"[₀-₉]+", r"_{\g<0>}"),
    (r"[¼-¾⅐-⅞]", r" \g<0>"),
    (r"(?<=[①-⑳])(?=[①-⑳])", ","),
    (r"ℝ", r"\\mathbb{R}"),
    (r"º", "°"),
    (r"或", " or "),
    (r"[和且]", " and "),
)
_RULES = (
    (r"<sup>([^<]*)</sup>", r"^{\1}"),
    (r"<sub>([^<]*)</sub>", r"_{\1}"),
    (r"\\\\", "\0"),  # a matrix's row break, kept out of the way of the next rules
    (r"(?<=\d)(?:,\\!\s?|\{,\}|\\,)(?=\d{3}(?!\d))", ""),
    (r"\\(?:left|right)(?![a-z])\.?|\\[Bb]igg?[lr]?(?![a-z])|\\displaystyle|\\!", ""),
    (r"\\[,;: ]|\\q?quad|~|\\[()\[\]]|\\rm\b|\\bf\b", " "),
    (r"\\?\$", ""),
    (r"\s+", " "),
    (r"\\[dtc]frac", r"\\frac"),
    (r"\\[dt]binom", r"\\binom"),
    (r"\\frac ?(\d|[a-z]|\\pi|\{[^{}]*\}) ?(\d|[a-z]|\\pi|(?=\{))", r"\\frac{\1}{\2}"),
    (r"\\frac\{\{([^{}]*)\}\}", r"\\frac{\1}"),
    (r"(?<=\})\{\}(?=\{)", ""),
    (r"(?:\\sqrt ?|√)(\d+(?:\.\d+)?|[a-z]|\\pi)", r"\\sqrt{\1}"),
    (r"√ ?(?=\()", r"\\sqrt"),
    *[(rf"(\\sqrt(?:\[\w+\])?) ?{_BRACKETED}", r"\1{\2}")] * 2,  # twice, for a root in a root
    (rf"\\frac ?{_BRACKETED} ?{_BRACKETED}", r"\\frac{\1}{\2}"),
    (r" ?(?:\^ ?(?:\\circ|\{ ?\\circ ?\})|\\degree|\\textdegree)", "°"),
    (r"(?<!\d)(\d+)° ?(\d+)'(?!\d)", r"\1 \2/60°"),
    (r"\{([^{}]*)\\choose([^{}]*)\}", r"\\binom{\1}{\2}"),
    (r"\^ ?\{ ?(st|nd|rd|th) ?\}", r"\1"),
    (r"\b(?:np\.(?:float|int)\d+|Decimal)\('?([^()']*)'?\)", r"\1"),
    (r"\\lg(?![a-z])", r"\\log_{10}"),
    (r"\bC_(\d|\{\d+\})\^(\d|\{\d+\})", r"\\binom{\1}{\2}"),
    (r"\\%", "%"),
    (r"\\le(?:q|qslant)?(?![a-z])", "<="),
    (r"\\ge(?:q|qslant)?(?![a-z])", ">="),
    (r"\\lt(?![a-z])", "<"),
    (r"\\gt(?![a-z])", ">"),
    (r"\\neq|(?<= )!=", r"\\ne "),
    (r"==", "="),
    (r"\\lbrace", r"\\{"),
    (r"\\rbrace", r"\\}"),
    (r"\\langle", "("),
    (r"\\rangle", ")"),
    (r"\\[lc]?dots[bc]?|…", "..."),
    (r"\\varnothing", r"\\emptyset"),
    (r"(?i)(?<![\\\w])(?:infinity|inf|oo|infinitely many|infinite)\b", r"\\infty "),
    ("\0", r"\\\\"),
    (r" +", " "),
)


def tidy(text: str) -> str:
    """Return `text` in the one spelling that the other modules read."""
    if not text.isascii():
        for pattern, replacement in _BEFORE:
            text = re.sub(pattern, replacement, text)
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    for _ in range(3):
        text = _STYLED.sub(r" \1 ", text)
    for pattern, replacement in _RULES:
        text = re.sub(pattern, replacement, text)
    text = re.sub(r"(?<!\.)\.(?= ?[)\]]?$)", "", text.strip(" ,;"))
    return _unquoted(text.strip())


def squeezed(text: str) -> str:
    """Drop idle braces, and all spaces but those between two digits or two letters."""
    text = re.sub(r"(?:(?<=[_^])|(?<=\\pmod))\{(\w)\}(?!\d)", r"\1", text)
    return re.sub(r"(?<!\w) | (?!\w)|(?<=\d) (?=\D)|(?<=\D) (?=\d)", "", text)


def words(text: str) -> list[str] | None:
    """Return the words of a text that has no mathematics in it, in lower case."""
    if re.search(r"[\\^_=<>+*/|{}]|(?<![^\W\d])-|-(?![^\W\d])|\d[^\s,.]*[!(]|\d[.,:]\d", text):
        return None
    found = re.findall(r"\w+", text.casefold())
    if not any(len(word) > 2 and word.isalpha() for word in found):
        return None
    return found[1:] if found[0] == "the" and len(found) > 1 else found


def _unquoted(text: str) -> str:
    for quote in ("**", '"', "'", "`"):
        inner = text[len(quote) : -len(quote)]
        if text.startswith(quote) and text.endswith(quote) and inner and quote not in inner:
            return inner.strip()
    return text
