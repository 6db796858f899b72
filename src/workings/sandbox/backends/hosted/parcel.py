"""A request as one Python expression, and the text that it evaluates to as a reply."""

import base64
import functools
import hashlib
import json
import zlib
from typing import Any

from workings.sandbox.backends.hosted.service import MOST_REPLY_BYTES
from workings.sandbox.forkserver import BOOT

FORGOTTEN, UNSUITED = "forgotten", "unsuited"

_NEVER_SENT = ("contained.py", "forkserver/relay.py", "confinement/chrooted.py")
# Modules of the guest that only some programs import, each with how its files' names begin.
OPTIONAL = {
    "audit": ("audit/",),
    "grading": ("grading/",),
    "languages.bash": ("languages/bash",),
    "languages.javascript": ("languages/javascript", "languages/node"),
    "languages.sql": ("languages/sql", "sql/"),
}
# It must be readable by any Python 3, so that an old one can say that it is old. The guest's code
# is imported under a name of its own, since the service may have another release of Workings.
_LOADER = f"""
import base64, importlib, json, os, sys, tempfile, types, zlib
def unpack(text):
    return json.loads(zlib.decompress(base64.b64decode(text)))
def answer(name, guest, request):
    if sys.platform != "linux" or sys.version_info < (3, 11):
        return {{"problem": "{UNSUITED}", "detail": sys.version.split()[0] + " on " + sys.platform}}
    if name not in sys.modules:
        if not guest:
            return {{"problem": "{FORGOTTEN}"}}
        package = types.ModuleType(name)
        package.folder = tempfile.TemporaryDirectory(prefix="workings-")
        package.__path__ = [package.folder.name + "/guest"]
        for path, text in unpack(guest).items():
            path = os.path.join(package.__path__[0], path)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "w", encoding="utf-8") as file:
                file.write(text)
        sys.modules[name] = package
    return importlib.import_module(name + ".courier").answer(unpack(request))
reply = base64.b64encode(zlib.compress(json.dumps(answer(*given)).encode())).decode()
"""


def expression(request: dict[str, Any], *, optional: tuple[str, ...], with_guest: bool) -> str:
    """Without the guest's code, only a service that has kept it can answer."""
    name, guest = _guest(optional)
    given = name, guest if with_guest else "", _pack(request)
    return f"(lambda names: exec({_LOADER!r}, names) or names['reply'])({{'given': {given!r}}})"


def read_reply(text: str) -> dict[str, Any]:
    """Raises: ValueError: It is not a reply."""
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(text), MOST_REPLY_BYTES)
        reply = json.loads(data)
    except (zlib.error, RecursionError) as error:
        raise ValueError("not a reply") from error
    if not isinstance(reply, dict):
        raise ValueError("not a reply")
    return reply


@functools.cache
def _guest(optional: tuple[str, ...]) -> tuple[str, str]:
    """A module name that stands for this very code, and the code."""
    unwanted = (start for name in OPTIONAL if name not in optional for start in OPTIONAL[name])
    left_out = (*_NEVER_SENT, *unwanted)
    files = {
        name: path.read_text(encoding="utf-8")
        for path in sorted(BOOT.parent.rglob("*.*"))
        if "__pycache__" not in path.parts
        and not (name := path.relative_to(BOOT.parent).as_posix()).startswith(left_out)
    }
    packed = _pack(files)
    return f"_workings_guest_{hashlib.sha256(packed.encode()).hexdigest()[:16]}", packed


def _pack(data: dict[str, Any]) -> str:
    return base64.b64encode(zlib.compress(json.dumps(data).encode())).decode()
