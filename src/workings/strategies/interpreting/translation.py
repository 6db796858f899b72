"""Turning the cells that ran at a provider into cells for our sandbox.

There a table is a file, and here it is a variable. The audit and a replay work by changing that
variable, so each reading of the file becomes a copy of it.
"""

import ast
import posixpath
import re
from collections.abc import Sequence

from workings.core.syntax import parse_python
from workings.inputs import free_name
from workings.strategies.interpreting.uploads import Uploads

_FOLDER = re.compile(
    r"(?:/mnt/data|/files/(?:input|output)(?:/[\w-]+(?=/))?|/tmp/(?:inputs|outputs)|/tmp)"
    r"(?:/(?:file-\w+-|[0-9a-f]{32}-)?|$)"  # OpenAI puts an id before a file's name
)
_FOLDER_VARIABLE = re.compile(r"os\.(environ(\.get)?|getenv)[(\[]'(IN|OUT)PUT_DIR'[^()]*[)\]]")
_MAGIC = re.compile(r"^[%!][a-z].*", re.MULTILINE)
_AS_TEXT = "io.StringIO({}.to_csv(index=False))"
_ONLY_SET_TYPES = {"dtype", "parse_dates", "keep_default_na", "na_values", "encoding", "low_memory"}


def translated(cells: Sequence[str], uploads: Uploads) -> list[str]:
    """The cells for our sandbox. One that needs no change stays as it was written."""
    codes = [code if parse_python(code) else _MAGIC.sub("", code) for code in cells]
    trees = [parse_python(code) for code in codes]
    try:
        written = [tree and ast.dump(tree) for tree in trees]
        translator = _Translator(uploads)
        for tree in filter(None, trees):
            translator.translate(tree)
        translator.keep_tables_apart([*filter(None, trees)])
        return [
            ast.unparse(tree) if tree and ast.dump(tree) != before else code.strip("\n")
            for code, tree, before in zip(codes, trees, written, strict=True)
        ]
    except (RecursionError, ValueError):  # the sandbox will say what it can't run
        return codes


def before_line(code: str, line: int | None) -> str:
    """The statements of a cell that ended before this line."""
    tree = parse_python(code)
    ends = [each.end_lineno or 0 for each in tree.body] if tree and line else []
    end = max((end for end in ends if end < (line or 0)), default=0)
    return "\n".join(code.split("\n")[:end])


class _Translator(ast.NodeTransformer):
    def __init__(self, uploads: Uploads) -> None:
        self._uploads = uploads
        self._paths: dict[str, str | None] = {}  # the table whose path each variable holds
        self._readings: set[ast.Name] = set()
        self._needs_io = False

    def translate(self, cell: ast.Module) -> None:
        self._needs_io = False
        self.visit(cell)
        if self._needs_io:
            cell.body.insert(0, ast.Import([ast.alias("io")]))

    def keep_tables_apart(self, trees: Sequence[ast.Module]) -> None:
        """Rename a variable that has a table's name, so that a second reading gets every row."""
        names = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)]
        arguments = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.arg)]
        taken = {*(node.id for node in names), *self._uploads.tables.values()}
        for table in {node.id for node in self._readings}:
            other = free_name(f"{table}_df", taken)
            for node in names:
                if node.id == table and node not in self._readings:
                    node.id = other
            for argument in arguments:
                argument.arg = other if argument.arg == table else argument.arg

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(path := node.value, str):
            if folder := _FOLDER.match(path):
                path = path[folder.end() :] or ("./" if path.endswith("/") else ".")
            start, slash, name = path.rpartition("/")
            own = self._uploads.files.get(name) if start in ("", ".") else None
            node.value = f"{start}{slash}{own}" if own else path
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        for target in node.targets:
            if isinstance(target, ast.Name):
                self._paths[target.id] = self._table_at(node.value)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        return ast.Constant(".") if _is_folder_variable(node) else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if _is_folder_variable(node):
            return ast.Constant(".")
        self.generic_visit(node)
        function = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
        if function not in ("read_csv", "open") or not node.args:
            return node
        if (table := self._table_at(node.args[0])) is None:
            return node
        if function == "open":
            modes = (*node.args[1:2], *(each.value for each in node.keywords if each.arg == "mode"))
            is_read = all(getattr(mode, "value", None) in ("r", "rt") for mode in modes)
            return self._reading(_AS_TEXT, table) if is_read else node
        if all(each.arg in _ONLY_SET_TYPES for each in node.keywords):
            return self._reading("{}.copy()", table)
        node.args[0] = self._reading(_AS_TEXT, table)
        return node

    def _reading(self, form: str, table: str) -> ast.expr:
        self._needs_io |= form == _AS_TEXT
        tree = ast.parse(form.format(table), mode="eval").body
        self._readings |= {n for n in ast.walk(tree) if isinstance(n, ast.Name) and n.id == table}
        return tree

    def _table_at(self, path: ast.expr) -> str | None:
        """The table whose file a path ends with, however the path is put together."""
        match path:
            case ast.Constant(value=str(text)):
                return self._uploads.tables.get(posixpath.basename(text))
            case ast.Name(id=name):
                return self._paths.get(name)
            case ast.BinOp(right=last) | ast.JoinedStr(values=[*_, last]):
                return self._table_at(last)
            case ast.FormattedValue(value=last) | ast.Call(args=[*_, last]):
                return self._table_at(last)
        return None


def _is_folder_variable(node: ast.Call | ast.Subscript) -> bool:
    start = node.func if isinstance(node, ast.Call) else node.value
    is_near = getattr(start, "attr", None) in ("environ", "get", "getenv")
    return is_near and bool(_FOLDER_VARIABLE.fullmatch(ast.unparse(node)))
