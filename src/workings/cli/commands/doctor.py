"""`workings doctor`: what works on this machine, and how to fix the rest."""

import importlib.metadata
import math
import platform
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Literal

import click

from workings import __version__
from workings.cli.options.common import BACKEND, with_flags
from workings.cli.render.terminal import print_json, print_result
from workings.core.download import size_in_words
from workings.core.errors import UnavailableError, WorkingsError
from workings.core.settings import load_settings
from workings.sandbox import BACKENDS, LEVELS, Sandbox, prove

_STYLES = {"ok": "", "note": "dim", "absent": "yellow", "FAILED": "bold red"}
_PROGRAMS = {
    "python": "6 * 7",
    "sql": "SELECT 6 * 7",
    "javascript": "6 * 7",
    "bash": "echo $((6 * 7))",
    "c": '#include <stdio.h>\nint main(void) { printf("%d", 6 * 7); }',
    "cpp": '#include <cstdio>\nint main() { std::printf("%d", 6 * 7); }',
    "go": 'package main\nimport "os"\nfunc main() { os.Stdout.WriteString("42") }',
    "rust": 'fn main() { print!("{}", 6 * 7) }',
}
# Starting one of these may cost money, or reach another machine.
_ONLY_WHEN_NAMED = ("jupyter", "lambda", "e2b", "piston")


@dataclass(frozen=True, slots=True)
class _Check:
    state: Literal["ok", "note", "absent", "FAILED"]
    name: str
    detail: str = ""


@click.command()
@with_flags(BACKEND)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--stop-engine", is_flag=True, help="Only stop the embedded model's resident engine.")
def command(backend: str | None, as_json: bool, stop_engine: bool) -> int:
    """See what works on this machine, and how to fix the rest.

    Each of the sandbox's guards is proved by a program that tries to get past it, to a file,
    listener or process made for the purpose. The exit status is 3 if one gets past, or if there is
    no sandbox.

    \b
    Examples:
      workings doctor
      workings doctor --backend gvisor --json
      workings doctor --stop-engine
    """
    if stop_engine:
        return _stop_engine(as_json)
    chosen = load_settings(backend=backend).backend
    Sandbox(backend=chosen).close()  # an unknown name is the user's mistake, and not a finding
    sections = {
        "sandbox": _guards(chosen),
        "languages": _languages(chosen),
        "backends": _backends(chosen),
        "model": _model(),
        "extras": _extras(),
    }
    found: dict[str, list[_Check]] = {}
    if not as_json:
        print_result(f"Workings {__version__}, Python {platform.python_version()}, {_system()}")
    for title, checks in sections.items():
        found[title] = list(checks)
        if not as_json:
            _show(title, found[title])
    healthy = all(check.state != "FAILED" for checks in found.values() for check in checks)
    if as_json:
        listed = {title: list(map(asdict, checks)) for title, checks in found.items()}
        print_json({"version": __version__, "ok": healthy, **listed})
    return 0 if healthy else UnavailableError.exit_status


def _stop_engine(as_json: bool) -> int:
    from workings.models import stop_resident_engine

    stopped = stop_resident_engine()
    if as_json:
        print_json({"stopped": stopped})
    else:
        print_result("Stopped the resident engine." if stopped else "No engine is resident.")
    return 0


def _system() -> str:
    return f"{platform.system()} {platform.release()} on {platform.machine()}"


def _show(title: str, checks: list[_Check]) -> None:
    print_result(f"\n{title.capitalize()}", style="bold")
    for check in checks:
        text = ": ".join(filter(None, (check.name, check.detail))).replace("\n", "\n" + " " * 8)
        print_result(f"  {check.state:8}{text}", style=_STYLES[check.state])


def _guards(backend: str) -> Iterator[_Check]:
    try:
        isolation, proofs = prove(backend)
    except WorkingsError as error:
        yield _Check("FAILED", "isolation", str(error))
        return
    level = f"{isolation.level}, by the {isolation.backend} backend"
    yield _Check("ok" if isolation.level in LEVELS else "absent", "isolation", level)
    yield _Check("ok", "in force", ", ".join(isolation.guards))
    if not proofs:
        yield _Check("note", "no guard was tried", "that needs Python, and a level that isolates")
    for proof in proofs:
        if proof.stopped:
            yield _Check("ok", f"a program can't {proof.attempt}")
        else:
            yield _Check("FAILED", f"a program can {proof.attempt}", "try another --backend")
    for gap in isolation.gaps:
        yield _Check("note", "not stopped", gap)


def _languages(backend: str) -> Iterator[_Check]:
    with Sandbox(backend=backend) as sandbox:
        for language, program in _PROGRAMS.items():
            try:
                run = sandbox.run(program, language=language)
                problem = None if run.value == 42 else run.error or "it gave a wrong result"
            except WorkingsError as error:
                problem = str(error).splitlines()[0]
            yield _Check("absent" if problem else "ok", language, problem or "")


def _backends(chosen: str) -> Iterator[_Check]:
    for name in BACKENDS:
        if name in _ONLY_WHEN_NAMED and name != chosen:
            yield _Check("note", name, f"not tried. Run: workings doctor --backend {name}")
            continue
        try:
            with Sandbox(backend=name) as sandbox:
                yield _Check("ok", name, f"isolation '{sandbox.isolation.level}'")
        except WorkingsError as error:
            yield _Check("absent", name, str(error))


def _model() -> Iterator[_Check]:
    from workings.models import embedded_status

    status = embedded_status()
    if status.problem:
        yield _Check("absent", "llama.cpp", status.problem)
    else:
        features = " ".join(status.cpu_features)
        yield _Check("ok", "llama.cpp", f"{status.threads} threads; {features}")
    if status.default_file is None:
        yield _Check("note", status.default, "the first question will download it")
    else:
        yield _Check("ok", status.default, "ready, and works offline")
    for path, size in status.downloaded.items():
        yield _Check("note", str(path), size_in_words(size))
    yield _resident_engine()


def _resident_engine() -> _Check:
    from workings.models import COMMAND_MINUTES, keep_alive_minutes, resident_status

    try:
        engine, minutes = resident_status(), keep_alive_minutes(COMMAND_MINUTES)
    except WorkingsError as error:
        return _Check("absent", "resident engine", str(error))
    if engine:
        left = engine.seconds_left
        state = "busy" if left is None else f"idle, and ends in {math.ceil(left / 60)} min"
        detail = (
            f"process {engine.pid}, with {', '.join(engine.models) or 'no model'}; {state}. "
            "To stop it, run: workings doctor --stop-engine"
        )
        return _Check("ok", "resident engine", detail)
    plan = f"none now; `ask` and `chat` leave one for {minutes:g} min"
    return _Check("note", "resident engine", plan if minutes else "off (WORKINGS_KEEP_ALIVE)")


def _extras() -> Iterator[_Check]:
    needs: dict[str, list[str]] = {}
    for requirement in importlib.metadata.requires("workings") or ():
        if found := re.match(r"([\w.-]+).*extra == ['\"]([\w-]+)", requirement):
            needs.setdefault(found[2], []).append(found[1])
    for extra, packages in sorted(needs.items()):
        if all(map(_is_installed, packages)):
            yield _Check("ok", extra)
        else:
            yield _Check("absent", extra, f'in the Workings folder, run: pip install ".[{extra}]"')


def _is_installed(package: str) -> bool:
    try:
        importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return False
    return True
