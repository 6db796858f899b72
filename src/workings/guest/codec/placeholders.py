"""Stand-ins for values that can't leave the sandbox as themselves."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Symbolic:
    """A SymPy expression as text. The host never evaluates it.

    Attributes:
        text: SymPy's own notation, such as `sqrt(2)/2`.
        latex: The same in LaTeX.
        approximation: Its numeric value, or None if it has free symbols.
    """

    text: str
    latex: str
    approximation: float | complex | None = None

    def __str__(self) -> str:
        return self.text

    def __float__(self) -> float:
        if not isinstance(self.approximation, float):
            raise TypeError(f"{self.text} is not a real number")
        return self.approximation

    def _repr_latex_(self) -> str:
        return f"${self.latex}$"


@dataclass(frozen=True, slots=True)
class Opaque:
    """An object that is not data, such as a function: only its type's name and its `repr`."""

    type_name: str
    text: str

    def __str__(self) -> str:
        return self.text
