"""Go, by its compiler and linker alone: `go build` would need a cache that programs can write.

From Go 1.20, the standard library comes as source. The packages that a program names are built
once, on the host, into a folder that builds can only read. No text of a program goes into that.
"""

import os
import re
import shlex
import threading
from dataclasses import dataclass, field

from workings.core.errors import SandboxUnavailableError
from workings.core.files import cache_dir
from workings.sandbox.compilers.toolchains import OUTPUT, Toolchain, ask

_RESERVED_MB = 1280  # Go's runtime maps this much as it starts, and touches almost none of it
_LIBRARY_SECONDS = 900
_QUOTED = re.compile(r"""["`]([\w/]+)(?=["`])""")
_PRIVATE = re.compile(r"\b(internal|vendor)\b")
_ARCHIVES = "{{if .Export}}{{.ImportPath}}={{.Export}}{{end}}"


@dataclass(frozen=True, kw_only=True)
class _Go(Toolchain):
    root: str
    cache: str
    standard: frozenset[str]
    archives: dict[str, str] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def files_for(self, code: str) -> dict[str, bytes]:
        named = self.standard.intersection(_QUOTED.findall(code)) | {"runtime"}
        with self.lock:
            if not all(map(os.path.exists, self.archives.values())):  # Go trims its cache
                self.archives.clear()
            if missing := sorted(named - self.archives.keys()):
                listed = _list(self.root, self.cache, "-export", "-deps", "-f", _ARCHIVES, *missing)
                self.archives.update(line.partition("=")[::2] for line in listed if line)
            lines = [
                f"packagefile {name}={os.path.realpath(path)}\n"
                for name, path in self.archives.items()
            ]
        return {".packages": os.fsencode("".join(lines))}


def find_go() -> Toolchain:
    root, tools = map(os.path.realpath, ask("go", "env", "GOROOT", "GOTOOLDIR").splitlines())
    cache = os.path.realpath(cache_dir() / "go")
    try:
        os.makedirs(cache, exist_ok=True)
    except OSError as error:
        raise SandboxUnavailableError(
            f"Go needs the folder {cache}: {error.strerror}. Name another in WORKINGS_CACHE_DIR."
        ) from error
    standard = {name for name in _list(root, cache, "std") if not _PRIVATE.search(name)}
    packages = ("-importcfg", ".packages")
    compiling = [f"{tools}/compile", *packages, "-p", "main", "-complete", "-o", ".a", "main.go"]
    linking = [f"{tools}/link", *packages, "-linkmode=internal", "-s", "-w", "-o", OUTPUT, ".a"]
    return _Go(
        readable=(tools, f"{root}/pkg", cache),
        script=f"export GOMAXPROCS=2; {shlex.join(compiling)} >&2 && exec {shlex.join(linking)}",
        reserved_mb=_RESERVED_MB,
        root=root,
        cache=cache,
        standard=frozenset(standard - {"unsafe"}),  # that one is built into the compiler
    )


def _list(root: str, cache: str, *arguments: str) -> list[str]:
    """`go list`, with none of the user's settings, and no network."""
    environment = {"HOME": cache, "GOCACHE": cache, "GOROOT": root, "GOPROXY": "off"}
    environment |= {"CGO_ENABLED": "0", "GOENV": "off"}
    said = ask(
        f"{root}/bin/go", "list", *arguments, environment=environment, seconds=_LIBRARY_SECONDS
    )
    return said.splitlines()
