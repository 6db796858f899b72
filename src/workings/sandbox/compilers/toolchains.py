"""Finds this machine's compilers. They are asked only about themselves here, never for a build."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from workings.core.errors import SandboxUnavailableError, UsageError
from workings.core.runs import Limits
from workings.sandbox.languages import Language

OUTPUT = "program"  # the file that a build leaves
_ASK_SECONDS = 60
# Each of these would otherwise download a toolchain that is missing.
_OFFLINE = {"RUSTUP_AUTO_INSTALL": "0", "GOTOOLCHAIN": "local"}
_HOW_TO_INSTALL = {
    "gcc": "On Debian or Ubuntu, run: apt install gcc",
    "g++": "On Debian or Ubuntu, run: apt install g++",
    "go": "On Debian or Ubuntu, run: apt install golang-go",
    "rustc": "Install it with rustup.",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Stage(Language):
    """Building a program, or running what was built. Each has a fork server of its own.

    Attributes:
        readable: What it may read of the host's files, beside the usual.
        limits: In place of the sandbox's.
        reserved_mb: Address space that it may reserve, beyond the memory that it may use.
    """

    readable: tuple[str, ...] = ()
    limits: Limits | None = None
    reserved_mb: int = 0


@dataclass(frozen=True, kw_only=True)
class Toolchain:
    """A compiler: the folders that it reads, and the shell script that builds `OUTPUT` with it."""

    readable: tuple[str, ...]
    script: str
    reserved_mb: int = 0

    def files_for(self, code: str) -> dict[str, bytes]:
        """What the script needs for this program, beside its source. It may take a while."""
        return {}


def find_c() -> Toolchain:
    # A function that was never declared would be taken to return an int, and give a wrong value.
    return _gnu("gcc", "main.c", "-std=gnu17", "-Werror=implicit-function-declaration")


def find_cpp() -> Toolchain:
    return _gnu("g++", "main.cpp", "-std=gnu++17")


def _gnu(name: str, source: str, *options: str) -> Toolchain:
    driver, readable = _locate_gnu(name)
    if not driver.startswith("/usr/bin/"):  # the program won't see this compiler's own libraries
        options += ("-static-libgcc", *["-static-libstdc++"] * (name == "g++"))
    command = [driver, *options, "-O2", "-pipe", "-pthread", "-s", "-o", OUTPUT, source, "-lm"]
    return Toolchain(readable=readable, script=f"exec {shlex.join(command)}")


def _locate_gnu(name: str) -> tuple[str, tuple[str, ...]]:
    """The real compiler, which a wrapper such as ccache may hide, and the folders that it reads."""
    said = ask(name, "-print-search-dirs").splitlines()[0]
    if not said.startswith("install: "):
        raise UsageError(f"The {name} on the PATH is not GNU's. {_HOW_TO_INSTALL[name]}")
    own = Path(os.path.normpath(said.removeprefix("install: ")))  # PREFIX/lib/gcc/TARGET/VERSION
    prefix, target = own.parents[3], own.parent.name
    parts = ("bin", "lib", "lib64", "libexec/gcc", "include", target)
    return str(prefix / "bin" / name), (*(str(prefix / part) for part in parts), "/usr/include")


def find_rust() -> Toolchain:
    root = ask("rustc", "--print", "sysroot")  # rustup's shim needs the home folder; this doesn't
    linker, readable = _locate_gnu("gcc")
    options = ("opt-level=2", "overflow-checks=on", "codegen-units=1", "strip=symbols")
    command = [f"{root}/bin/rustc", "--edition=2021", f"--sysroot={root}", "-o", OUTPUT, "main.rs"]
    command += [f"-C{option}" for option in (*options, f"linker={linker}")]
    return Toolchain(
        readable=(f"{root}/bin", f"{root}/lib", *readable), script=f"exec {shlex.join(command)}"
    )


def ask(
    program: str,
    *arguments: str,
    environment: Mapping[str, str] = os.environ,
    seconds: float = _ASK_SECONDS,
) -> str:
    """What a compiler prints. It starts in `/`, so that no project's settings choose for it."""
    if (path := shutil.which(program)) is None:
        advice = _HOW_TO_INSTALL.get(program, "")
        raise UsageError(f"This language needs {program}, which is not on the PATH. {advice}")
    try:
        done = subprocess.run(
            [os.path.abspath(path), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            env={**environment, **_OFFLINE, "LC_ALL": "C"},
            cwd="/",
            timeout=seconds,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SandboxUnavailableError(f"Can't run {path}: {error}.") from error
    if done.returncode or not done.stdout.strip():
        raise SandboxUnavailableError(f"{path} doesn't work: {done.stderr.strip()[-600:]}")
    return done.stdout.strip()
