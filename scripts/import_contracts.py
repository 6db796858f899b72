"""Two contracts for import-linter, which `pyproject.toml` names."""

import graphlib
import importlib

from importlinter import Contract, ContractCheck, fields, output


class _Listing(Contract):
    def check(self, graph, verbose):
        faults = sorted(self.faults(graph))
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check):
        for fault in check.metadata["faults"]:
            output.print_error(fault, bold=False)


class ThroughInterfaces(_Listing):
    """From outside a package, only it and its subpackages are imported, never its modules."""

    open_packages = fields.SetField(subfield=fields.StringField())

    def faults(self, graph):
        for importer in graph.modules:
            for imported in graph.find_modules_directly_imported_by(importer):
                is_foreign = _package(imported) not in (_package(importer), *self.open_packages)
                is_inner_file = imported.count(".") > 1 and not graph.find_children(imported)
                if is_foreign and is_inner_file and not _is_exported(graph, importer, imported):
                    yield f"{importer} -> {imported}: import it from its package's __init__.py"


class NoCircles(_Listing):
    """No file imports itself by way of others, even for a type."""

    def faults(self, graph):
        # The root's names are loaded on first use, so its imports are for type checkers alone.
        modules = (each for each in graph.modules if "." in each)
        imports = {each: graph.find_modules_directly_imported_by(each) for each in modules}
        try:
            graphlib.TopologicalSorter(imports).prepare()
        except graphlib.CycleError as error:
            yield " <- ".join(error.args[1])


def _package(module):
    return ".".join(module.split(".")[:2])


def _is_exported(graph, importer, imported):
    """Whether this is a function that has its file's name, and so only looks like the file."""
    package, _, name = imported.rpartition(".")
    imports = graph.get_import_details(importer=importer, imported=imported)
    return all(f"from {package} import" in each["line_contents"] for each in imports) and (
        name in getattr(importlib.import_module(package), "__all__", ())
    )
