from typing import Any


class _Printed:
    """Keeps what a program prints, from now until `end`, and lets it through."""

    def __init__(self) -> None:
        import sys

        self.text, self.first, self._stdout = "", None, sys.stdout
        sys.stdout, globals()["print"] = self, self._print

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stdout, name)

    def write(self, text: str) -> int:
        self.text += text
        return self._stdout.write(text)

    def _print(self, *values: Any, **options: Any) -> None:
        import builtins

        if len(values) == 1 and not self.text:
            self.first = values[0]
        builtins.print(*values, **options)

    def end(self) -> None:
        import sys

        sys.stdout = self._stdout
        globals().pop("print", None)

    def value(self, kind: Any = str, line: int | None = None, labelled: bool = False) -> Any:
        """The one thing that was printed, or else a line as a `kind`, or else all the text."""
        import re

        text = self.text.strip()
        if not isinstance(self.first, str | None) and str(self.first).strip() == text:
            return self.first
        text = text if line is None else text.split("\n")[line]
        text = (re.split(": | = ", text)[-1] if labelled else text).strip()
        return text if kind is str else kind(text.replace(",", ""))
