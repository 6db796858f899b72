"""How a fork server is started and reached. A backend changes this, and keeps the rest."""

import json
import os
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import workings.guest

BOOT = Path(workings.guest.__file__).with_name("boot.py")

# All that a program finds in its environment, apart from where its own folder is.
ENVIRONMENT = {
    "PATH": "/usr/bin:/bin",
    "LANG": "C.UTF-8",
    "TZ": "UTC0",
    "PYTHONHASHSEED": "0",  # so that sets keep their order on replay
    "PYTHONUTF8": "1",
    "PYTHONNOUSERSITE": "1",
    "MPLBACKEND": "Agg",
    "MPL_IGNORE_SYSTEM_FONTS": "1",
    # Thread pools and their arenas would take the address space that the memory limit counts.
    "MALLOC_ARENA_MAX": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "LD_BIND_NOW": "1",  # or each fork would look the same symbols up again
}


@dataclass(frozen=True, kw_only=True)
class Launch:
    """Starts the server as a child process. Override `spawn` to put something else in front.

    Attributes:
        backend, level, guards, gaps: For `Isolation`. The server adds its own guards and gaps.
        command: Runs `boot.py`. Its configuration is added as a last argument.
        packages: The folders of installed packages, as the server sees them.
        namespaces: Whether the server makes namespaces. If not, it needs Landlock.
        enclosed: Whether it is inside another sandbox. Then it can't see the host's files, so
            input files are copied to it.
    """

    backend: str
    level: str
    command: tuple[str, ...]
    packages: tuple[str, ...]
    namespaces: bool = True
    enclosed: bool = False
    guards: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()

    def spawn(
        self, config: dict[str, Any], errors: IO[bytes]
    ) -> tuple[subprocess.Popen[bytes], socket.socket]:
        """Start a server. Returns a process that ends with it, and a socket to its standard input.

        Descriptors are sent over that socket, only from the host: two pipes and a socket for each
        run, all plain streams, so a relay can carry them where descriptors can't go.
        """
        ours, theirs = socket.socketpair()
        # An interpreter may need this to find its own library.
        loader = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
        with theirs:
            process = subprocess.Popen(
                [*self.command, json.dumps(config)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=errors,
                env=ENVIRONMENT | loader,
                cwd="/",
                start_new_session=True,  # out of reach of the terminal and its Ctrl-C
            )
        return process, ours
