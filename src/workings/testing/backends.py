"""What every sandbox backend must do alike, or else refuse by name."""

import asyncio
import datetime
import functools
import os
import random
import re
import socket
import sys
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

import pytest

from workings.core.errors import WorkingsError
from workings.core.runs import Run
from workings.core.values import Opaque, identical
from workings.sandbox import LEVELS, Backend, Sandbox

FEATURES = {
    *("sessions", "tools", "tables", "trace", "libraries", "sql", "javascript", "bash"),
    *("processes", "preload", "python", "isolation"),
}
VALUES = [
    ("answer = 6 * 7", 42, "variable"),
    ("ans = 0\nprint('ignored')", 0, "variable"),
    ("answer = 3 ** 200", 3**200, "variable"),
    ("def solution():\n    return 0.1 + 0.2", 0.1 + 0.2, "function"),
    ("def solution(n):\n    return n\nsolution(2)", 2, "expression"),
    ("é = 'é'; {é: (1, [2.5, None], {3}, b'x')}", {"é": (1, [2.5, None], {3}, b"x")}, "expression"),
    ("from decimal import Decimal\nDecimal('1.10')", Decimal("1.10"), "expression"),
    ("import datetime\ndatetime.date(2020, 2, 29)", datetime.date(2020, 2, 29), "expression"),
    ("range(3), map(str, [1]), {4: 5}.keys()", ([0, 1, 2], ["1"], [4]), "expression"),
    ("import dataclasses as d\n@d.dataclass\nclass P:\n x: int\nP(1)", {"x": 1}, "expression"),
    ("print([1, 2])", [1, 2], "stdout"),
    ("print('a')\nprint('b')", "a\nb", "stdout"),
    ("x = 1", None, None),
]  # fmt: skip
FAILURES = [
    ("x = 1\ny = (", "syntax_error", "SyntaxError", 2),
    ("answer = 1\n1 / 0", "runtime_error", "ZeroDivisionError", 2),
    ("def solution():\n    x = 1\n    return y", "runtime_error", "NameError", 3),
    ("x = 1\nmissing(x)", "runtime_error", "NameError", 2),
    ("def f():\n    return f()\nf()", "runtime_error", "RecursionError", 2),
    ("import no_such_module", "runtime_error", "ModuleNotFoundError", 1),
]
FLOOD = "while True:\n    print('x' * 5000)"


_Test = Callable[..., None]


def value_of(run: Run) -> Any:
    assert run.status == "ok", run.error
    return run.value


def _needs(*features: str) -> Callable[[_Test], _Test]:
    """The test must pass if the backend has these features, and be refused if it lacks one."""

    def decorate(test: _Test) -> _Test:
        @functools.wraps(test)
        def passed_or_refused(self: "BackendSuite", box: Sandbox, **fixtures: Any) -> None:
            if set(features).isdisjoint(self.lacks):
                test(self, box, **fixtures)
                return
            refusal = f"(?i){re.escape(box.isolation.backend)}.* can't "
            with pytest.raises(WorkingsError, match=refusal):
                test(self, box, **fixtures)

        return passed_or_refused

    return decorate


class BackendSuite:
    """Subclass it under a name that starts with `Test`, and give it `backend`.

    Attributes:
        lacks: The features that the backend refuses. `docs/reference/backends.md` lists them.
    """

    lacks: Collection[str] = ()

    def backend(self) -> str | Backend:
        """A new backend that has not been started, or the name of one."""
        raise NotImplementedError("Give your subclass a method `backend` that returns a backend.")

    def _open(self, **options: Any) -> Sandbox:
        return Sandbox(backend=self.backend(), timeout=120, workers=2, **options)

    @pytest.fixture(scope="class")
    @classmethod
    def box(cls) -> Iterator[Sandbox]:
        unknown = set(cls.lacks) - FEATURES
        assert not unknown, f"`lacks` may hold only these: {', '.join(sorted(FEATURES))}."
        with cls()._open() as sandbox:
            yield sandbox

    @pytest.fixture(scope="class")
    @classmethod
    def tight(cls) -> Iterator[Sandbox]:
        limits = {"memory_mb": 64, "output_mb": 0.1, "disk_mb": 2}
        with cls()._open(**limits, allowed_imports=["math", "sys"]) as sandbox:
            yield sandbox

    @pytest.fixture
    def _isolates(self) -> None:
        if "isolation" in self.lacks:
            pytest.skip("this backend says that it doesn't isolate")

    def test_values_are_exact(self, box: Sandbox) -> None:
        for code, value, source in VALUES:
            run = box.run(code)
            assert identical(value_of(run), value) and run.value_source == source, (code, run)

    def test_what_is_not_data_never_passes_for_it(self, box: Sandbox) -> None:
        assert isinstance(box.run("answer = lambda: 1").value, Opaque)
        assert box.run("answer = []\nanswer.append(answer)").status == "runtime_error"

    def test_solution_runs_once(self, box: Sandbox) -> None:
        run = box.run("def solution():\n    print('ran')\n    return 5\nprint(solution())")
        assert (run.value, run.stdout) == (5, "ran\n5\n")

    def test_value_from(self, box: Sandbox) -> None:
        code = "answer, total = 1, 2\ndef f():\n    return 3\nprint(4)"
        found = [
            box.run(code, value_from=name).value for name in ("total", "f()", "stdout", "absent")
        ]
        assert found == [2, 3, 4, None]

    def test_variables_and_forgotten_imports(self, box: Sandbox) -> None:
        run = box.run("math.floor(x) + gcd(4, 6)", variables={"x": Decimal("2.5")})
        assert value_of(run) == 4
        assert sorted(run.added_imports) == ["from math import gcd", "import math"]

    def test_failures_are_data(self, box: Sandbox) -> None:
        for code, *expected in FAILURES:
            run = box.run(code)
            assert [run.status, run.error_type, run.error_line] == expected, (code, run)
            assert run.exit_code and not run.has_value

    def test_output_arrives_whole(self, box: Sandbox) -> None:
        run = box.run("import sys\nprint('é' * 700_000)\nprint('!', file=sys.stderr)\nanswer = 1")
        assert (len(run.stdout), run.stderr, run.value) == (700_001, "!\n", 1)

    @pytest.mark.parametrize("code", ["while True: pass", "import time\ntime.sleep(60)"])
    def test_time_limit(self, box: Sandbox, code: str) -> None:
        assert box.run(code, timeout=0.3).status == "timeout"
        assert box.run("1").value == 1

    @pytest.mark.parametrize(
        ("code", "status"),
        [
            ("x = 'x' * 300_000_000", "memory"),
            (FLOOD, "output_limit"),
            ("for n in range(9):\n    open('big', 'a').write('x' * 500_000)", "output_limit"),
            ("import math, json", "denied"),
        ],
        ids=["memory", "output", "disk", "imports"],
    )
    def test_other_limits(self, tight: Sandbox, code: str, status: str) -> None:
        run = tight.run(code)
        assert run.status == status, run.error
        assert len(run.stdout) <= 0.1 * 2**20
        assert tight.run("import math\nmath.gcd(4, 6)").value == 2

    @_needs("sessions", "tools")
    def test_a_variable_may_take_the_name_of_a_tool(self, box: Sandbox) -> None:
        with box.session(tools={"stock": lambda: 6}) as session:
            assert session.run("stock = stock()\n1 / 0").status == "runtime_error"
            assert session.run("stock = stock()").status == "ok"
            assert session.run("stock * 2").value == 12

    @_needs("sessions")
    def test_a_session_keeps_good_cells_and_undoes_the_rest(
        self, box: Sandbox, tight: Sandbox
    ) -> None:
        with tight.session() as session:
            assert session.run("items = [1]\nanswer = 5").value == 5
            for failure, status, timeout in [
                ("1 / 0", "runtime_error", None),
                ("while True: pass", "timeout", 0.3),
                ("x = 'x' * 300_000_000", "memory", None),
                (FLOOD, "output_limit", None),
            ]:
                assert session.run(f"items.append(2)\n{failure}", timeout=timeout).status == status
                after = session.run("items")
                assert (after.value, after.stdout) == ([1], "")
            assert session.run("answer = 5").value == 5
            assert not session.run("y = 1").has_value

    @_needs("sessions", "tools")
    def test_cancelling_undoes_a_cell(self, box: Sandbox) -> None:
        async def cancel_a_cell() -> Run:
            started = asyncio.Event()

            async def signal() -> None:
                started.set()

            async with box.session(tools=[signal]) as session:
                await session.run_async("x = 1")
                cell = asyncio.create_task(
                    session.run_async("x = 2\nsignal()\nwhile True: pass", timeout=10)
                )
                await asyncio.wait_for(started.wait(), 120)
                cell.cancel()
                return await session.run_async("x")

        assert asyncio.run(cancel_a_cell()).value == 1

    def test_runs_side_by_side_are_not_crossed(self, box: Sandbox) -> None:
        runs = box.run_many([f"print({n})\nanswer = {n}" for n in range(12)])
        assert [(run.value, run.stdout) for run in runs] == [(n, f"{n}\n") for n in range(12)]

    def test_stdin(self, box: Sandbox) -> None:
        assert box.run("int(input()) + int(input())", stdin="2\n3\n").value == 5
        assert "no more input" in str(box.run("input()").error)

    def test_files_go_in_read_only_and_artifacts_come_out(
        self, box: Sandbox, tmp_path: Path
    ) -> None:
        (path := tmp_path / "in.txt").write_text("x" * 1_500_000)
        files: dict[str, Path | bytes] = {"in.txt": path, "sub/b.bin": b"\0\1"}
        run = box.run(
            "open('out.csv', 'wb').write(open('sub/b.bin', 'rb').read() * 400_000)\n"
            "len(open('in.txt').read())",
            files=files,
        )
        assert value_of(run) == 1_500_000
        assert [(a.name, a.media_type) for a in run.artifacts] == [("out.csv", "text/csv")]
        assert run.artifacts[0].data == b"\0\1" * 400_000
        assert box.run("open('in.txt', 'w')", files=files).status == "denied"
        assert path.stat().st_size == 1_500_000

    @_needs("tools")
    def test_tools(self, box: Sandbox) -> None:
        def price(item: str, count: int = 1) -> Decimal:
            return {"tea": Decimal("1.10")}[item] * count

        async def wait() -> list[int]:
            await asyncio.sleep(3.1)
            return [2**70]

        code = "try:\n    price('gin')\nexcept KeyError:\n    answer = price('tea', count=3)"
        run = box.run(code, tools=[price])
        assert identical(value_of(run), Decimal("3.30"))
        assert [call.error is None for call in run.tool_calls] == [False, True]
        assert box.run("price([], 'many')", tools=[price]).status == "runtime_error"
        assert value_of(box.run("wait()", tools=[wait], timeout=3)) == [2**70]

    def test_seed_and_clock(self, box: Sandbox) -> None:
        zone = datetime.timezone(datetime.timedelta(hours=9))
        code = "import datetime, random\nrandom.random(), str(datetime.datetime.now())[:13]"
        run = box.run(code, seed=7, now=datetime.datetime(2001, 2, 3, 4, tzinfo=zone))
        assert value_of(run) == (random.Random(7).random(), "2001-02-03 04")

    @_needs("sessions")
    def test_each_cell_has_the_next_seed(self, box: Sandbox) -> None:
        with box.session(seed=7) as session:
            cells = [session.run("import random\nrandom.random()") for _ in range(2)]
        assert [cell.value for cell in cells] == [random.Random(n).random() for n in (7, 8)]

    @_needs("sql")
    def test_sql(self, box: Sandbox) -> None:
        assert value_of(box.run("SELECT 6 * 7", language="sql")) == 42

    @_needs("javascript")
    def test_javascript(self, box: Sandbox) -> None:
        assert value_of(box.run("6 * 7", language="javascript")) == 42

    @_needs("bash")
    def test_bash(self, box: Sandbox) -> None:
        assert value_of(box.run("echo $((6 * 7)) | cat", language="bash")) == 42

    @_needs("tables")
    def test_tables(self, box: Sandbox) -> None:
        import pandas

        run = box.run("int(t['n'].sum())", tables={"t": pandas.DataFrame({"n": [1, 2]})})
        assert value_of(run) == 3

    def test_libraries(self, box: Sandbox) -> None:
        run = box.run("import sympy\nsympy.Rational(1, 3)")
        if "libraries" in self.lacks:
            assert f"{box.isolation.backend} backend" in str(run.error)
        else:
            assert value_of(run) == Fraction(1, 3)

    @_needs("trace")
    def test_trace(self, box: Sandbox) -> None:
        assert box.run("x = 2", trace=True).trace[0].values == {"x": "2"}

    @_needs("processes")
    def test_processes(self, box: Sandbox) -> None:
        code = "import subprocess\nsubprocess.check_output(['echo', 'hi'])"
        with self._open(processes=2) as sandbox:
            assert value_of(sandbox.run(code)) == b"hi\n"

    @_needs("python")
    def test_another_python(self, box: Sandbox) -> None:
        with self._open(python=sys.executable) as sandbox:
            assert value_of(sandbox.run("import click\nclick.__name__")) == "click"

    @_needs("preload")
    def test_the_grader_loads(self, box: Sandbox) -> None:
        entry = "workings.guest.grading.entry"
        with self._open(preload=[entry]) as sandbox:
            run = sandbox.run(f"from {entry} import same\nsame('(x+1)^2', 'x^2+2x+1', None)")
            assert value_of(run) is True

    def test_it_claims_no_isolation_that_it_lacks(self, box: Sandbox) -> None:
        if "isolation" in self.lacks:
            assert box.isolation.level not in LEVELS and box.isolation.gaps
        assert box.run("1").isolation == box.isolation

    @pytest.mark.usefixtures("_isolates")
    def test_the_hosts_files_and_variables_are_out_of_reach(
        self, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        (canary := tmp_path / "canary").write_text("secret")
        monkeypatch.setenv("CANARY", "secret")
        with self._open() as sandbox:
            assert sandbox.run(f"open({str(canary)!r}).read()").status != "ok"
            sandbox.run(f"open({str(canary)!r}, 'w').write('changed')")
            assert value_of(sandbox.run("import os\nos.getenv('CANARY', 'unset')")) == "unset"
        assert canary.read_text() == "secret"

    @pytest.mark.usefixtures("_isolates")
    def test_the_hosts_loopback_is_out_of_reach(self, box: Sandbox) -> None:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            run = box.run(f"import socket\nsocket.socket().connect({listener.getsockname()})")
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                listener.accept()
        assert run.status != "ok"

    @pytest.mark.usefixtures("_isolates")
    def test_no_process_can_be_started_by_default(self, box: Sandbox) -> None:
        assert box.run("import os\nos.fork()").status != "ok"

    @_needs("sessions")
    @pytest.mark.usefixtures("_isolates")
    def test_a_sessions_files_are_its_own(self, box: Sandbox) -> None:
        with box.session() as session:
            path = value_of(session.run("import os\nopen('f', 'w').write('x')\nos.getcwd() + '/f'"))
            assert box.run(f"open({path!r}).read()").status != "ok"

    def test_a_run_leaves_nothing_for_the_next(self, box: Sandbox) -> None:
        box.run("left = 1\nopen('left', 'w').write('x')")
        for run in box.run_many(["import os\nos.listdir('.'), 'left' in locals()"] * 5):
            assert "left" not in value_of(run)[0] and not run.value[1]
        assert not os.path.exists("left")
