"""Choosing the terms and approved answers that bear on a question, and wording them for a model."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from workings.inputs.definitions.file import ApprovedAnswer, Definitions, Term
from workings.inputs.definitions.masking import masked_program

_ROOM = 12_000  # characters, for a model that doesn't say how much it can read
_MOST_ANSWERS = 3
_LEAST_LIKENESS = 0.4
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_FILLERS = (
    "a all an and are at be by did do does for from give has have how i in is it list many me much "
    "my of on or our per s show tell that the there this to was we were what when which who with"
)


@dataclass(frozen=True, slots=True)
class Shown:
    """What a model is shown of the definitions, and the same in a sentence for the user."""

    text: str
    evidence: str


def shown_for(
    definitions: Definitions,
    question: str,
    *,
    earlier: Sequence[str] = (),
    context_tokens: int = 0,
    public_names: Collection[str] | None = None,
) -> Shown:
    """Word the definitions that bear on a question. An approved value is never among them.

    Args:
        earlier: A conversation's last questions, whose terms a follow-up may lean on.
        public_names: If values are hidden, the names of the tables and columns.
    """
    room = min(_ROOM, context_tokens) if context_tokens else _ROOM  # a third of its context
    terms, answers, said, left_out = list[str](), list[str](), list[str](), list[str]()
    chosen = _terms_for(definitions.terms, (question, *earlier))
    candidates = [(terms, f"the term '{t.name}'", _term_text(t)) for t in chosen]
    told = " ".join((question, *(text for _, _, text in candidates)))
    for each in _answers_for(definitions.answers, question):
        text = _answer_text(each, told, public_names)
        candidates.append((answers, f"the approved answer to '{each.question[:120]}'", text))
    for part, name, text in candidates:
        if len(text) > room:
            left_out.append(name)
            continue
        room -= len(text)
        part.append(text)
        said.append(name)
    parts = (
        terms and ["The user's own definitions. Follow them wherever they apply:", *terms],
        answers and ["Programs that the user approved for similar questions:", *answers],
    )
    evidence = f"The model was shown {', '.join(said) or 'none of the definitions'}."
    if left_out:
        evidence += f" There was no room for {', '.join(left_out)}."
    return Shown("\n\n".join("\n".join(part) for part in parts if part), evidence)


def _terms_for(terms: Sequence[Term], questions: Sequence[str]) -> list[Term]:
    """Those that the questions name, and then those that their meanings name."""
    names = {term: [_words(name) for name in (term.name, *term.aliases)] for term in terms}

    def named_in(text: str) -> list[Term]:
        words = _words(text)
        return [t for t, each in names.items() if any(n and n <= words for n in each)]

    first = [term for question in questions for term in named_in(question)]
    chosen = list(dict.fromkeys((*first, *(term for term in terms if term.always))))
    for term in chosen:  # which grows
        if len(chosen) < 100:
            chosen += [each for each in named_in(term.meaning) if each not in chosen]
    return chosen


def _answers_for(answers: Sequence[ApprovedAnswer], question: str) -> list[ApprovedAnswer]:
    fillers = _words(_FILLERS)
    asked = _words(question) - fillers

    def likeness(answer: ApprovedAnswer) -> float:
        words = _words(answer.question) - fillers
        return 2 * len(words & asked) / (len(words) + len(asked) or 1)

    alike = (each for each in answers if likeness(each) >= _LEAST_LIKENESS)
    return sorted(alike, key=likeness, reverse=True)[:_MOST_ANSWERS]


def _term_text(term: Term) -> str:
    aliases = f" (also called {', '.join(term.aliases)})" if term.aliases else ""
    return f"- {term.name}{aliases}: {term.meaning}"


def _answer_text(answer: ApprovedAnswer, told: str, public_names: Collection[str] | None) -> str:
    question, program = answer.question, answer.program
    if public_names is not None:
        if answer.value:
            question = re.sub(rf"(?<!\w){re.escape(answer.value)}(?!\w)", "…", question)
        program = masked_program(program, answer.language, public_names, f"{told} {question}")
    return f"For '{question}':\n```{answer.language}\n{program}\n```"


def _words(text: str) -> frozenset[str]:
    """Without case, accents or plural endings. In a script without spaces, each character."""
    letters = unicodedata.normalize("NFKD", text[:20_000]).casefold()
    bare = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters))
    words = re.findall(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+", bare)
    return frozenset(map(_stem, words))


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(ies|y|ied|ed|ing|es|e)$|(?<=\w[^s])s$", "", word)
