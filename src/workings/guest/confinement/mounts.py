"""Builds the file system that programs see inside a mount namespace."""

import contextlib
import os
import struct

from . import linux, view

SCRATCH_PARENT = "/sandbox"
SCRATCH = "/sandbox/work"
_SCRATCH = SCRATCH.encode()
_MOVED_TMP = "/.tmp"  # /tmp is the scratch folder, so libraries under the host's /tmp go here

_READ_ONLY, _NO_SETUID, _NO_DEVICES, _NO_EXECUTE, _REMOUNT = 1, 2, 4, 8, 32
_BIND, _RECURSIVE, _PRIVATE, _FOLLOWER = 0x1000, 0x4000, 1 << 18, 1 << 19
_DETACH, _CLONE_TREE, _FROM_DESCRIPTOR, _WHOLE_TREE = 2, 1, 4, 0x8000
_SET_STRING, _CREATE = 1, 6
LINKS = {
    "/tmp": SCRATCH,
    "/dev/shm": SCRATCH,
    "/dev/fd": "/proc/self/fd",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
}


def follow_host() -> None:
    """Let the host's later mounts appear here, and none of ours appear there."""
    linux.call("mount", 0, b"/", 0, _RECURSIVE | _FOLLOWER)


def enter_new_root(paths: list[str], *, has_proc: bool) -> dict[str, str]:
    """Leave only `paths` in sight, read-only. Returns the links that each scratch folder needs."""
    real = {path: os.path.realpath(path) for path in paths}
    linux.call("mount", 0, b"/", 0, _RECURSIVE | _PRIVATE)
    sources = {root: os.open(root, os.O_PATH) for root in view.roots(paths)}
    linux.call("mount", b"tmpfs", b"/tmp", b"tmpfs", _NO_SETUID, b"mode=755,size=1m")
    for root, descriptor in sources.items():
        source, target = f"/proc/self/fd/{descriptor}", "/tmp" + moved(root)
        _make_mount_point(target, folder=os.path.isdir(source))
        linux.call("mount", source.encode(), os.fsencode(target), 0, _BIND | _RECURSIVE)
        _make_read_only(target)
        os.close(descriptor)
    os.chdir("/tmp")
    linux.call("pivot_root", b".", b".")
    linux.call("umount2", b".", _DETACH)
    os.chdir("/")
    for folder in (SCRATCH, "/proc"):
        os.makedirs(folder)
    links = {moved(path): moved(target) for path, target in real.items()} | LINKS
    links["/dev/stdin"] = "/proc/self/fd/0" if has_proc else f"{SCRATCH}/.stdin"
    for path, target in sorted(links.items()):
        if not os.path.lexists(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.symlink(target, path)
    _make_read_only("/")
    with contextlib.suppress(OSError):  # from Linux 5.12; it also reaches mounts within mounts
        change = struct.pack("4Q", _READ_ONLY, 0, 0, 0)
        linux.call("mount_setattr", linux.AT_WORKING_DIRECTORY, b"/", _WHOLE_TREE, change, 32)
    names = os.listdir(_MOVED_TMP) if os.path.isdir(_MOVED_TMP) else []
    return {name: f"{_MOVED_TMP}/{name}" for name in names}


def moved(path: str) -> str:
    """Where a path of the host's lies in the new root."""
    return _MOVED_TMP + path[4:] if path.startswith("/tmp/") else path


def scratch_options(size: int) -> bytes:
    """How to mount a scratch folder of `size` bytes. Empty files take memory too."""
    return b"mode=777,size=%d,nr_inodes=%d" % (size, 2048 + size // 16384)


def enter_scratch(options: bytes, links: dict[str, str]) -> None:
    """Mount an empty folder in memory, and work there."""
    linux.call_all(entering_scratch(options, links))


def entering_scratch(options: bytes, links: dict[str, str]) -> list[linux.Call]:
    """The calls that `enter_scratch` makes."""
    here = linux.AT_WORKING_DIRECTORY
    return [
        linux.prepare("mount", b"tmpfs", _SCRATCH, b"tmpfs", _NO_SETUID | _NO_DEVICES, options),
        linux.prepare("chdir", _SCRATCH),
        *(
            linux.prepare("symlinkat", os.fsencode(target), here, os.fsencode(name))
            for name, target in links.items()
        ),
    ]


def detach_copy(path: str) -> int:
    """Take hold of a file, as a mount that can be attached in another namespace."""
    return linux.call("open_tree", linux.AT_WORKING_DIRECTORY, os.fsencode(path), _CLONE_TREE)


def detached_proc() -> int:
    """A read-only /proc that shows this PID namespace's processes and nothing else."""
    context = linux.call("fsopen", b"proc")
    linux.call("fsconfig", context, _SET_STRING, b"subset", b"pid")
    linux.call("fsconfig", context, _CREATE)
    return linux.call("fsmount", context, 0, _READ_ONLY | _NO_SETUID | _NO_DEVICES | _NO_EXECUTE)


def attach(mount: int, target: str) -> None:
    """Put a detached mount at `target`, read-only."""
    if not os.path.exists(target):
        _make_mount_point(target, folder=False)
    here = linux.AT_WORKING_DIRECTORY
    linux.call("move_mount", mount, b"", here, os.fsencode(target), _FROM_DESCRIPTOR)
    _make_read_only(target)


def freeze(path: str) -> None:
    """Make one file of the scratch folder read-only."""
    linux.call("mount", os.fsencode(path), os.fsencode(path), 0, _BIND)
    _make_read_only(path)


def _make_mount_point(path: str, *, folder: bool) -> None:
    os.makedirs(path if folder else os.path.dirname(path) or ".", exist_ok=True)
    if not folder:
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o444))


def _make_read_only(path: str) -> None:
    locked = os.statvfs(path).f_flag & (_NO_DEVICES | _NO_EXECUTE)  # the kernel won't drop these
    flags = _REMOUNT | _BIND | _READ_ONLY | _NO_SETUID | locked
    linux.call("mount", 0, os.fsencode(path), 0, flags)
