"""English words and variables' names, reduced to stems that can be compared."""

import re
from functools import lru_cache


def word_set(text: str) -> frozenset[str]:
    """A set of words, from a text that lists them."""
    return frozenset(text.split())


_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_FORMS = """sold:sell bought:buy made:make spent:spend ate:eat eaten:eat gave:give given:give
    took:take taken:take paid:pay found:find lost:lose threw:throw thrown:throw ran:run got:get
    flew:fly grew:grow drove:drive driven:drive wrote:write written:write children:child men:man
    women:woman feet:foot people:person teeth:tooth leaves:leaf loaves:loaf shelves:shelf
    caught:catch won:win drank:drink sent:send slept:sleep built:build"""
_IRREGULAR = dict(pair.split(":") for pair in _FORMS.split())
_FILLER = word_set(
    """a an the of in on at to for from by with and or but if as is are was were be been being am
    has have had having do does did will would can could should must may might shall it its he she
    they them his her hers their him i we you your our my me this that these those there here then
    than so how what which who whom when where why many much s t not no also some any all each per
    every into up out about n num number amount count val value ans answer result calculate find
    determine compute"""
)


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """A crude stem, the same for `bake`, `bakes`, `baked` and `baking`."""
    word = _IRREGULAR.get(word, word)
    word = re.sub(r"(?<=..)(ies|ied)$", "y", word)
    word = re.sub(r"(?<=...)(?<!e)(ing|ed)$|(?<=..)(?<!s)s$", "", word)
    word = re.sub(r"(?<=...)e$", "", word)
    return re.sub(r"(?<=..)(.)\1$", r"\1", word)


def split(text: str) -> list[str]:
    """The words of a sentence or of a name in any style, in lower case."""
    return [word.lower() for word in _WORD.findall(text)]


@lru_cache(maxsize=1024)
def stems(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    return frozenset(stem(word) for word in split(text) if word not in _FILLER)


def figure(number: float) -> str:
    """A number as a person would write it in a sentence."""
    return f"{number:,.10g}" if abs(number) >= 10_000 else f"{number:.6g}"
