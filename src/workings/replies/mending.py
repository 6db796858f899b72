"""Two slips in a program whose meaning is plain: escaped line ends, and a function never called."""

import ast
import re

from workings.core.syntax import parse_python
from workings.replies import python
from workings.replies.fences import dedent

_STRING = r"""('{3}|"{3}|['"])(?:\\.|(?!\1)[^\\])*\1"""
_ESCAPES = {r"\n": "\n", r"\t": "\t", r"\r": "", r"\"": '"', r"\'": "'", "\\\\": "\\"}
_MAIN_NAMES = ("solve", "main")


def with_real_line_ends(code: str, language: str) -> str:
    r"""A program on one line with `\n` written out between its statements, on several lines."""
    if "\n" in code or r"\n" not in code or language not in ("python", "sql", "javascript"):
        return code
    comment = {"python": "#", "sql": "--", "javascript": "//"}[language]
    # A comment ends at the next `\n`, and an apostrophe in it opens no string.
    outside_strings = rf"{_STRING}|{comment}(?:(?!\\n).)*|\\[ntr]"
    opened = dedent(re.sub(outside_strings, _unescaped, code))
    if language == "javascript":  # where `/\n/` is a pattern
        return opened if re.search(r"[;{]\\n", code) else code
    if language == "sql" or python.parses(opened):
        return opened
    as_in_json = dedent(re.sub(r"\\.", _unescaped, code))
    return as_in_json if python.parses(as_in_json) and not python.parses(code) else code


def _unescaped(found: re.Match[str]) -> str:
    return _ESCAPES.get(found[0], found[0])


def with_main_called(code: str, language: str) -> str:
    """A program that only defines `solve()`, or the like, with a last line that calls it."""
    name = _python_main(code) if language == "python" else None
    if language == "javascript" and not re.search(r"\b(answer|ans|solution|console)\b", code):
        defined = re.findall(r"^function (\w+)\(\) *\{", code, re.MULTILINE)
        unused = [each for each in defined if len(re.findall(rf"\b{each}\b", code)) == 1]
        name = unused[0] if len(unused) == 1 and code.rstrip("; \n").endswith("}") else None
    return f"{code}\n\n{name}()" if name else code


def _python_main(code: str) -> str | None:
    tree = parse_python(code)
    if tree is None or re.search(r"\bdef solution\b", code):
        return None
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    body = tree.body[1:] if ast.get_docstring(tree) else tree.body
    rest = ast.Module([node for node in body if not isinstance(node, ast.FunctionDef)], [])
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    unused = [
        function.name
        for function in functions
        if function.name not in used and len(function.args.args) == len(function.args.defaults)
    ]
    if not unused or isinstance(tree.body[-1], ast.Expr) or python.shows_or_sets_answer(rest):
        return None
    return unused[0] if len(unused) == 1 else next((n for n in _MAIN_NAMES if n in unused), None)
