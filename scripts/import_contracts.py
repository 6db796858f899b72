"""A contract for import-linter: a package is used only through its `__init__.py`."""

from importlinter import Contract, ContractCheck, fields, output


class ThroughInterfaces(Contract):
    """From outside a package, only it and its subpackages are imported, never its modules."""

    open_packages = fields.SetField(subfield=fields.StringField())

    def check(self, graph, verbose):
        past = [
            f"{importer} -> {imported}"
            for importer in graph.modules
            for imported in graph.find_modules_directly_imported_by(importer)
            if _package(imported) not in (_package(importer), imported, *self.open_packages)
            and not graph.find_children(imported)
        ]
        return ContractCheck(kept=not past, metadata={"imports": sorted(past)})

    def render_broken_contract(self, check):
        for each in check.metadata["imports"]:
            output.print_error(f"{each}: import it from its package's __init__.py", bold=False)


def _package(module):
    return ".".join(module.split(".")[:2])
