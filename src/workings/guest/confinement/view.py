"""What a program may see of the host's files: the interpreter, its libraries and a few tools."""

import os
import sys

_SYSTEM = """
    /usr/bin /usr/lib /usr/lib64 /usr/libexec/coreutils /bin /lib /lib64 /usr/share/zoneinfo
    /usr/share/perl /usr/share/perl5 /etc/alternatives /etc/ld.so.cache /dev/zero /dev/urandom
"""
SINK = "/dev/null"


def readable() -> list[str]:
    """The paths that exist, by the names that are used for them."""
    guest = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
    interpreter = os.path.realpath(sys.executable)
    paths = [*_SYSTEM.split(), *sys.path, guest, interpreter, SINK]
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
