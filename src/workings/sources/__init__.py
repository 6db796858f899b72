"""Private: a question's tables, files and databases, as a program and a model see them."""

from workings.sources.opening import free_file_name, named_apart, open_sources
from workings.sources.preludes import POSTGRES_TOOL, frames_for_sql, prelude
from workings.sources.sessions import DataSession
from workings.sources.sources import Sources
from workings.sources.uses import Uses, uses_of

__all__ = [
    "POSTGRES_TOOL",
    "DataSession",
    "Sources",
    "Uses",
    "frames_for_sql",
    "free_file_name",
    "named_apart",
    "open_sources",
    "prelude",
    "uses_of",
]
