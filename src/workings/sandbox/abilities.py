"""What a sandbox can do, where that decides how a question is put."""

import sys

from workings.sandbox.sandbox import Sandbox


def has_pandas(sandbox: Sandbox) -> bool:
    """Whether its programs run in real Python. Finding that out may start it."""
    if sandbox._choice == "auto" and sys.platform == "linux":  # which never chooses another
        return True
    return sandbox.isolation.level != "interpreter"
