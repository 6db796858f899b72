"""Which family of worked examples suits a question.

A small model copies the examples closely, so it does far better on ones like its question. A
wrong guess costs little: every family's instructions fit any question.
"""

import re

_END_CHARACTERS = 2_000
_MONTH = r"(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_SIGNS = {
    "dates": rf"\b(\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{4}}|{_MONTH} (\d\d?\w*,? )?\d{{4}})\b"
    r"|(?i:\b(what|which)( is the| was the)? (date|weekday|day of the week)\b|today's date)",
    "math": r"\\[a-z]{2,}|\b[a-z]\s?(\^|\*\*)|\b\d+[xyz]\b\s*[-+=]|\b(sin|cos|tan|log|ln|sqrt)\("
    r"|(?i:\b(derivative|differentiate|integra(l|te)|limit of|solve for|simplify|factori[sz]e"
    r"|polynomial|equation|eigen\w+|determinant|matrix|roots? of)\b)",
    "general": r"(?i:\b(simulat\w+|monte carlo|probability|shortest|cheapest|route|primes?|digits?"
    r"|factorial|fibonacci|divisors?|divisible|modulo|json|list|sort\w*|reverse\w*|letters?|string"
    r"|how many ways|how many of each|combinations?|permutations?|puzzle|who (is|owns|has|sits)"
    r"|median|standard deviation|power of|compound\w*|function)\b)",
}


def family_of(question: str) -> str:
    """Return `dates`, `math`, `general` or, for a word problem, `arithmetic`."""
    # A search holds the interpreter's lock until it ends, so a long question is read at its ends.
    if len(question) > 2 * _END_CHARACTERS:
        question = f"{question[:_END_CHARACTERS]}\n{question[-_END_CHARACTERS:]}"
    for family, sign in _SIGNS.items():
        if re.search(sign, question):
            return family
    return "arithmetic" if re.search(r"\d|(?i:\bhow (many|much)\b)", question) else "general"
