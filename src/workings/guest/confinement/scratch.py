"""Scratch folders on the host's own disk, for when there are no namespaces to mount one in.

A program decides what is in them, so links are never followed and any depth is handled.
"""

import contextlib
import os

_ENTRY_BYTES = 16384  # what each name counts as, so that empty files are bounded too
_FREE_ENTRIES = 2048


def exceeds(folder: str, limit: int) -> bool:
    """Whether more than `limit` bytes are in it. What can't be measured counts as too much."""
    pending, size, entries = [folder], 0, -_FREE_ENTRIES
    while pending:
        try:
            with os.scandir(pending.pop()) as listing:
                for entry in listing:
                    with contextlib.suppress(FileNotFoundError):
                        size += entry.stat(follow_symlinks=False).st_blocks * 512
                    entries += 1
                    if max(size, entries * _ENTRY_BYTES) > limit:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return True
    return False


def remove(folder: str) -> None:
    """Delete it, once no process is left to change it."""
    with contextlib.suppress(OSError):
        pending, lifted = [folder], 0
        while pending:
            current = pending.pop()
            for entry in list(os.scandir(current)):
                if not entry.is_dir(follow_symlinks=False):
                    os.unlink(entry.path)
                    continue
                # Lifting each folder to the top keeps paths short, however deep the tree was.
                os.chmod(entry.path, 0o700)
                lifted += 1
                pending.append(f"{folder}/{lifted}-{os.urandom(8).hex()}")
                os.rename(entry.path, pending[-1])
            if current != folder:
                os.rmdir(current)
        os.rmdir(folder)
