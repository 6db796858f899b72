"""The engine's own process: llama.cpp's server on loopback, for as long as its parent lives.

It reads its settings as one line of JSON, prints its address, and ends when its input closes.
It is run as a script, and imports nothing of Workings.
"""

import json
import os
import signal
import sys
import threading
from typing import Any


def main() -> None:
    # Ctrl-C reaches the whole process group, and is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    settings = json.loads(sys.stdin.readline())
    # On Windows, a thread that waits on descriptor 0 can hang another's loading of a library.
    watcher = threading.Thread(target=_exit_with_parent, args=(os.dup(0),))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    watcher.start()
    address = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever llama.cpp prints goes to the log
    try:
        server = _start(settings)
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
        os._exit(1)
    print(server.listening_address, file=address, flush=True)
    watcher.join()


def _start(settings: dict[str, Any]) -> Any:
    import xllamacpp  # type: ignore[import-untyped]

    params = xllamacpp.CommonParams()
    for path, value in settings.items():
        owner, _, name = path.rpartition(".")
        setattr(getattr(params, owner) if owner else params, name, value)
    return xllamacpp.Server(params)


def _exit_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(0)


if __name__ == "__main__":
    main()
