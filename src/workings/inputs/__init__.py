"""Private: a question's tables, files and databases, as a program and a model see them.

Read `sources.py` first.
"""

from workings.checks import Uses, uses_of
from workings.inputs.databases.database import file_engine
from workings.inputs.databases.schema import Relation
from workings.inputs.opening import free_file_name, named_apart, open_sources
from workings.inputs.prelude.builder import (
    POSTGRES_TOOL,
    engine_of,
    frames_for_sql,
    needs_prelude,
    prelude,
    prelude_source,
    with_prelude_inlined,
)
from workings.inputs.sessions import DataSession
from workings.inputs.sources import Sources
from workings.inputs.tables import InputTable, open_in_place

__all__ = [
    "POSTGRES_TOOL",
    "DataSession",
    "InputTable",
    "Relation",
    "Sources",
    "Uses",
    "engine_of",
    "file_engine",
    "frames_for_sql",
    "free_file_name",
    "named_apart",
    "needs_prelude",
    "open_in_place",
    "open_sources",
    "prelude",
    "prelude_source",
    "uses_of",
    "with_prelude_inlined",
]
