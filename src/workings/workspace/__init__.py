"""Private: a user's analyses, kept on disk with their files, questions, answers and edits.

Read `workspace.py` first, then `analysis.py` for the work and `store.py` for what is kept.
"""

from workings.workspace.alternatives import use_alternative
from workings.workspace.analysis import Analysis
from workings.workspace.contents import Contents, StoredAnswer, StoredFile, Summary
from workings.workspace.database import default_folder
from workings.workspace.definitions import revision_of
from workings.workspace.errors import (
    ConflictError,
    LimitError,
    NoSpaceError,
    NotFoundError,
    StorageError,
)
from workings.workspace.files import OpenFile
from workings.workspace.reruns import rerun, with_source_rows
from workings.workspace.store import Store
from workings.workspace.workspace import Workspace

__all__ = [
    "Analysis",
    "ConflictError",
    "Contents",
    "LimitError",
    "NoSpaceError",
    "NotFoundError",
    "OpenFile",
    "StorageError",
    "Store",
    "StoredAnswer",
    "StoredFile",
    "Summary",
    "Workspace",
    "default_folder",
    "rerun",
    "revision_of",
    "use_alternative",
    "with_source_rows",
]
