"""Private: reading users' data files as they were saved, and describing them.

Read `reading.py` first. A file goes through `readers/`, `layout/` and `types/`, in that order.
"""

from workings.tables.archives import NoTablesError, is_archive, open_archive, with_its_own_types
from workings.tables.assumptions import Assumption, Doubt
from workings.tables.names import distinct_names, table_name
from workings.tables.options import ReadOptions
from workings.tables.pickling import pickled
from workings.tables.profiles import ColumnProfile, Profile, cell_text, describe, profile
from workings.tables.readers.large import LargeTable, open_large
from workings.tables.readers.source import TooLargeError
from workings.tables.reading import list_tables, read_table, read_tables
from workings.tables.sniffing import is_plain_table, is_table_file
from workings.tables.table import Table
from workings.tables.types.columns import UnknownColumnError

__all__ = [
    "Assumption",
    "ColumnProfile",
    "Doubt",
    "LargeTable",
    "NoTablesError",
    "Profile",
    "ReadOptions",
    "Table",
    "TooLargeError",
    "UnknownColumnError",
    "cell_text",
    "describe",
    "distinct_names",
    "is_archive",
    "is_plain_table",
    "is_table_file",
    "list_tables",
    "open_archive",
    "open_large",
    "pickled",
    "profile",
    "read_table",
    "read_tables",
    "table_name",
    "with_its_own_types",
]
