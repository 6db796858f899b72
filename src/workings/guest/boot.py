"""Starts a fork server: `python -S boot.py CONFIG`, with the host's socket as standard input.

It runs as a script, under any Python from 3.11, and makes this folder importable as
`workings.guest` without the rest of Workings.
"""

import importlib
import json
import os
import sys
import types


def _main() -> None:
    config = json.loads(sys.argv.pop())
    folder = os.path.dirname(os.path.realpath(__file__))
    standard = [entry for entry in sys.path if os.path.realpath(entry) != folder]
    sys.path[:] = [entry for entry in standard + config["packages"] if os.path.exists(entry)]
    for name, path in (("workings", []), ("workings.guest", [folder])):
        package = sys.modules[name] = types.ModuleType(name)
        package.__path__ = path
    importlib.import_module(config.get("main", "workings.guest.forkserver.server")).main(config)


if __name__ == "__main__":
    _main()
