"""What a program may see of the host's files: the interpreter, its libraries and a few tools."""

import os
import sys

_LIBRARIES = "/usr/lib /usr/lib64 /lib /lib64 /usr/share/zoneinfo /etc/ld.so.cache /dev/urandom"
_COMMANDS = """
    /usr/bin /bin /usr/libexec/coreutils /usr/share/perl /usr/share/perl5 /etc/alternatives
    /dev/zero
"""
SINK = "/dev/null"


def readable(*, commands: bool = True) -> list[str]:
    """The paths that exist, by the names that are used for them."""
    guest = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
    interpreter = os.path.realpath(sys.executable)
    paths = [*_LIBRARIES.split(), *sys.path, guest, SINK]
    if commands:
        paths += [*_COMMANDS.split(), interpreter]
    paths.append(os.path.join(sys.base_prefix, "lib"))  # where Conda and pyenv keep C libraries
    if interpreter.startswith("/nix/store/"):
        paths.append("/nix/store")
    return [path for path in dict.fromkeys(paths) if os.path.exists(path)]


def roots(paths: list[str]) -> list[str]:
    """The fewest real paths that hold them all."""
    kept: list[str] = []
    for path in sorted({os.path.realpath(path) for path in paths}):
        if not any(path.startswith(root + "/") for root in kept):
            kept.append(path)
    return kept
