"""An answer's Python cells as one script: its nodes by number, its words, and edits to its text."""

import ast
import functools
import re
from collections.abc import Iterator

from workings.confidence.audit.probe import Codes, Subject
from workings.confidence.audit.python.slicing import needed_statements
from workings.core.syntax import parse_python


class Script:
    """Only the statements that the value depends on are looked at.

    Attributes:
        trees: Each Python cell's syntax, by its place among the subject's cells.
        nodes: The nodes of those statements. A fact names a node by its place here.
    """

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.trees = {
            number: tree
            for number, cell in enumerate(subject.cells)
            if cell.program.language == "python" and (tree := parse_python(cell.program.code))
        }
        cells = {each: number for number, tree in self.trees.items() for each in tree.body}
        last = subject.cells[-1]
        self.is_one_session = len(subject.cells) == 1 or last.program.in_session
        self.statements = list(cells)
        if self.is_one_session:
            source = "stdout" if (subject.part or "").startswith("line") else last.run.value_source
            self.statements = needed_statements(self.statements, source)
        self._cells = {node: cells[each] for each in self.statements for node in ast.walk(each)}
        self.nodes = list(self._cells)

    @functools.cached_property
    def names(self) -> set[str]:
        """Its variables, functions, methods and attributes."""
        variables = {node.id for node in self.nodes if isinstance(node, ast.Name)}
        return variables | {node.attr for node in self.nodes if isinstance(node, ast.Attribute)}

    @functools.cached_property
    def texts(self) -> set[str]:
        """Its string literals, and those inside them, as in `query("kind == 'a'")`."""
        constants = (node.value for node in self.nodes if isinstance(node, ast.Constant))
        texts = {each for each in constants if isinstance(each, str)}
        quoted = (re.findall(r"""(['"`])(.+?)\1""", text[:2000]) for text in texts)
        return texts | {inner for found in quoted for _, inner in found}

    @functools.cached_property
    def words(self) -> set[str]:
        """All of those, and the words of the expressions that it passes to pandas as text."""
        expressions = (
            node.value
            for call in self.calls("query", "eval")
            for node in ast.walk(call)
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        )
        return self.names | self.texts | set(re.findall(r"\w+", " ".join(expressions)))

    def calls(self, *names: str) -> Iterator[ast.Call]:
        """Its calls of these functions or methods."""
        for node in self.nodes:
            if isinstance(node, ast.Call) and called_name(node) in names:
                yield node

    def parent(self, node: ast.AST) -> ast.AST | None:
        return self._parents.get(node)

    @functools.cached_property
    def _parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}

    def definition(self, node: ast.expr) -> ast.expr:
        """What a variable was last set to, or the node itself if it is none."""
        for each in reversed(self.nodes) if isinstance(node, ast.Name) else ():
            match each:
                case ast.Assign([ast.Name(name)], value) if name == getattr(node, "id", None):
                    return value
        return node

    @functools.cached_property
    def result(self) -> ast.expr | None:
        """The expression that the last statement takes its value from, past one variable."""
        last = getattr(self.statements[-1], "value", None) if self.statements else None
        return last and self.definition(last)

    def text(self, node: ast.AST) -> str:
        return ast.get_source_segment(self.subject.codes[self._cells[node]], node) or ""

    def operand(self, node: ast.AST) -> str:
        """A node's text, in brackets if a method or a subscript could not follow it otherwise."""
        is_tight = isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.List)
        return (
            self.text(node) if is_tight and "\n" not in self.text(node) else f"({self.text(node)})"
        )

    def line(self, node: ast.AST | None) -> int | None:
        """The line of `Answer.program` that a node is on. A chained method's own, if it is one."""
        if node is None:
            return None
        method = node.func if isinstance(node, ast.Call) else node
        is_method = isinstance(method, ast.Attribute)
        line = getattr(method, "end_lineno" if is_method else "lineno", None)
        return self.subject.line_of(line, self._cells[node])

    def first_mention(self, *words: str) -> int | None:
        """The first line that names one of these columns or values."""
        lines = (
            self.line(node)
            for node in self.nodes
            if getattr(node, "attr", None) in words
            or (isinstance(node, ast.Constant) and node.value in words)
        )
        return min(filter(None, lines), default=None)

    def replacing(self, *edits: tuple[ast.expr, str]) -> Codes:
        """The cells with other text in place of some nodes, which must not overlap."""
        codes = list(self.subject.codes)
        for node, text in sorted(edits, key=lambda edit: (-edit[0].lineno, -edit[0].col_offset)):
            lines = codes[self._cells[node]].encode().splitlines(keepends=True)
            start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
            end = sum(map(len, lines[: (node.end_lineno or 1) - 1])) + (node.end_col_offset or 0)
            code = b"".join(lines)
            codes[self._cells[node]] = (code[:start] + text.encode() + code[end:]).decode()
        return tuple(codes)

    def renaming(self, call: ast.Call, name: str) -> Codes:
        """The cells with another function or method called in place of one."""
        owner, dot, _ = self.text(call.func).rpartition(".")
        return self.replacing((call.func, f"{owner}{dot}{name}"))

    def with_keywords(self, call: ast.Call, *edits: tuple[ast.expr, str], **keywords: str) -> Codes:
        """The cells with these keyword arguments set in a call, or taken out if they are empty."""
        kept = [
            self.text(each) for each in (*call.args, *call.keywords) if _key(each) not in keywords
        ]
        added = [f"{name}={value}" for name, value in keywords.items() if value]
        text = f"{self.text(call.func)}({', '.join([*kept, *added])})"
        return self.replacing((call, text), *edits)

    def after(self, setup: str) -> Codes:
        """The cells, with lines that change the data ahead of each that starts afresh."""
        return tuple(
            f"{setup}\n{code}"
            if number in self.trees and (number == min(self.trees) or not self.is_one_session)
            else code
            for number, code in enumerate(self.subject.codes)
        )


def called_name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def receiver(node: ast.AST) -> ast.expr:
    """What a method, attribute or subscript is of, looking past `.loc` and `.iloc`."""
    node = node.func if isinstance(node, ast.Call) else node
    if not isinstance(node, ast.Attribute | ast.Subscript):
        raise TypeError("It is not a method, attribute or subscript.")
    is_indexer = getattr(node.value, "attr", "") in ("loc", "iloc", "at", "iat")
    return receiver(node.value) if is_indexer and isinstance(node, ast.Subscript) else node.value


def _key(argument: ast.AST) -> str | None:
    return argument.arg if isinstance(argument, ast.keyword) else None
