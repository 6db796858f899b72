"""Whether a question is worded for a specialist, such as a physicist or an accountant."""

import re

from workings.checks.question.words import word_set

_UNIT_SYMBOLS = (
    r"[kMGmµμunp]?(?:N|J|W|V|Pa|Hz|eV|Ω|[Oo]hms?|mol|Wb|Wh|cal)|[mµμunpk](?:A|F|H|C|T|s|m/s)|[AKM]"
    r"|[µμn]m|m/s|atm|bar|torr|mmHg|psi|rpm|rad|dB|amu|ppm|bps|Å|°"
)
_NOTATION = re.compile(
    rf"\d ?(?:{_UNIT_SYMBOLS})(?![A-Za-z&]|\.[Mm])|\d[eE][-+]?\d|[x×*] ?10 ?(?:\*\*|[⁻⁰¹²³⁴-⁹])"
    r"|[α-ωΓ-Ω∫∑√∞]"
)
# Words with no everyday use in a sum: one is enough.
_TERMS = re.compile(
    r"""\b(?:
    mol(?:es?|ar\w*|ecul\w+)|atom(?:s|ic)?|(?:electr|prot|neutr|phot)ons?|isotop\w+|nucle(?:us|i)
    |ions?|half-life|en(?:tropy|thalpy)|wavelength|frequenc(?:y|ies)|velocity|momentum|torque
    |accelerat\w+|friction\w*|kinetic|gravit\w+|density|pressure|viscosity|voltage|resist(?:or|ance)s?
    |capacit(?:or|ance)s?|induct(?:or|ance)s?|volts?|amp(?:ere)?s|ohms?|joules?|newtons?|kelvin
    |celsius|pascals?|hertz|radians?|orbit\w*|refract\w+|focal|equilibrium|coefficients?|particles?
    |theorem|eigen\w+|matri(?:x|ces)|vectors?|vertices|polynomials?|integral|derivative|modulo
    |converge\w*|variance|deviation|regression|hypothesis|percentile|correlation|algorithm
    |bandwidth|bits|dividends?|equity|liabilities|assets|receivables?|payables?|maturity|annuity
    |perpetuity|amorti[sz]\w+|volatility|portfolio|beta|futures|hedg(?:e|ing)|treasury|leverage|fiscal
    |elasticity|shareholders?|liquidity|ebit(?:da)?|npv|irr|wacc|capm|eps|gdp|cagr|bonds?
    |(?:face|present|future|par|book|salvage|fair)[ ]value|cash[ ]flows?|basis[ ]points?
    |(?:risk-free|discount|spot|forward|coupon|effective|nominal|marginal)[ ](?:\w+[ ])?rates?
    |(?:net|operating)[ ](?:income|margin|profit)|(?:gross|profit)[ ]margin
    |cost[ ]of[ ](?:capital|goods)|(?:fixed|variable|marginal)[ ]costs?
    |strike[ ]price|(?:call|put)[ ]options?
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)
# No list holds every field's terms, but most fields build theirs with these endings.
_LEARNED_WORD = re.compile(
    r"\b([a-z]{4,20}(?:tion|sion|ity|[ae]nc[ey]|ient|ical|ic|ive|ial|ual|nal|ral|ular|ory|ium|ide"
    r"|sis|ism|itude|ure|ment|ant|i[sz]ed))s?\b"
)
# Finance makes its terms from plain words, so these count as learned ones do.
_BUSINESS_WORD = re.compile(
    r"\b(invest(?=or|ment)|(?:stock|loan|margin|premium|yield|capital|fund|debt|revenue|firm|rate"
    r"|return|mortgage|default|reserve|operating|expected|index|trader|issuer|lease|risk|market"
    r"|earnings|inventory|interest|principal|swap|option|currency|contract|analyst)(?=s?\b))"
)
_ASKS_FOR_A_MEASURE = re.compile(
    r"\b(?:what (?:is|was|will be)|calculate|compute|find) (?:the|its) (?:[\w'’-]+ ){1,3}"
    r"(?:rate|ratio|margin|yield|return|index|factor|constant|multiple|turnover)\b"
)
_EVERYDAY_WORDS = word_set(
    """additional original difference distance receive restaurant apartment picture temperature
    several individual vacation station expensive entrance furniture measure
    capacity quantity question section portion fraction"""
)
# A name in the middle of a sentence. "The Sun" and "a Carnot engine" are nobody.
_NAME = re.compile(r"(?<=[a-z,] )(?<!\bthe )(?<!\ba )(?<!\ban )[A-Z][a-z]+")
_PERSON = re.compile(r"\b(?:he|she|his|her|him|they|their|i|my|we|our|you|your)\b")


def is_technical(text: str) -> bool:
    """Whether it has scientific notation, a term of art, or many learned words."""
    if _NOTATION.search(text) or _TERMS.search(text):
        return True
    # The more it sounds like everyday life, the more learned words it takes.
    lower = text.lower()
    if not is_personal(text) and _ASKS_FOR_A_MEASURE.search(lower):
        return True
    learned = {*_LEARNED_WORD.findall(lower), *_BUSINESS_WORD.findall(lower)} - _EVERYDAY_WORDS
    enough = 4 if is_personal(text) else 3 if "how many" in lower else 2 if "$" in text else 1
    return len(learned) >= enough


def is_personal(text: str) -> bool:
    """Whether it tells of somebody, as most word problems do and few technical questions."""
    names = set(_NAME.findall(text))
    return bool(_PERSON.search(text.lower())) or any(text.count(name) > 1 for name in names)
