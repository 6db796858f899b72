"""C, C++, Go and Rust. The compilers' guards are tried on files of our own."""

import shutil

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced, workings_command

import workings
from workings.extend import Limits, NativeBackend
from workings.replies import find_program
from workings.sandbox.compilers import builder
from workings.strategies.prompts.selection import builtin_prompt

pytestmark = pytest.mark.slow
COMPILERS = {"c": "gcc", "cpp": "g++", "go": "go", "rust": "rustc"}
DOUBLES = {
    "c": '#include <stdio.h>\nint main(){int n; scanf("%d", &n);\nprintf("%d", n * TWO);}',
    "cpp": '#include <cstdio>\nint main(){int n; std::scanf("%d", &n);\nprintf("%d", n * TWO);}',
    "go": 'package main\nimport "fmt"\nfunc main(){var n int; fmt.Scan(&n); fmt.Print(n * TWO)}',
    "rust": "fn main(){let line = std::io::stdin().lines().next().unwrap().unwrap();\n"
    'let n: i32 = line.parse().unwrap();\nprint!("{}", n * TWO)}',
}


def needs(language):
    missing = not shutil.which(COMPILERS[language])
    return pytest.mark.skipif(missing, reason=f"needs {COMPILERS[language]}")


def case(language, *more):
    return pytest.param(language, *more, marks=needs(language), id=language)


def in_c(body):
    headers = ("stdio", "stdlib", "string", "unistd", "fcntl", "sys/socket")
    return "".join(f"#include <{name}.h>\n" for name in headers) + f"int main(void) {{ {body} }}"


@pytest.fixture(scope="module")
def small():
    with workings.Sandbox(memory_mb=64, timeout=60) as sandbox:
        yield sandbox


@pytest.mark.parametrize("language", [*map(case, COMPILERS)])
def test_a_program_runs_and_a_mistake_names_its_line(small, language):
    run = small.run(DOUBLES[language].replace("TWO", "2"), language=language, stdin="21")
    assert (run.status, run.value, run.artifacts) == ("ok", 42, ()), run.error
    run = small.run(DOUBLES[language], language=language)
    assert (run.status, run.error_type, run.error_line) == ("syntax_error", "CompileError", 3)
    assert "TWO" in run.error


@pytest.mark.parametrize(
    ("language", "code", "status", "words"),
    [
        case("c", "int main(){ return *(volatile int *)0; }", "runtime_error", "Segmentation"),
        case("c", 'int main(){ return atof("1.5"); }', "syntax_error", "implicit declaration"),
        case("c", "int f(void);\nint main(){ return f(); }", "syntax_error", "undefined reference"),
        case(
            "cpp", "char *volatile p; int main(){ p = new char[1 << 28]; }", "memory", "bad_alloc"
        ),
        case("go", "package main\nvar b []byte\nfunc main(){ b[3]++ }", "runtime_error", "range"),
        case("go", 'package main\nimport "a.b/c"\nfunc main(){ c.D() }', "syntax_error", "a.b/c"),
        case(
            "go",
            "package main\nvar b []byte\nfunc main(){ b = make([]byte, 1 << 31) }",
            "memory",
            "memory",
        ),
        case(
            "rust",
            'fn main(){ print!("{}", i32::MAX + std::env::args().count() as i32) }',
            "runtime_error",
            "overflow",
        ),
    ],
)
def test_failures(small, language, code, status, words):
    run = small.run(code, language=language)
    assert run.status == status and words in run.error, run.error


@needs("c")
def test_inputs_outputs_and_the_time_limit(small):
    code = in_c("""int units; fscanf(fopen("sales.csv", "r"), "units %d", &units);
        fprintf(fopen("out.txt", "w"), "%d", units * atoi(getenv("rate")));""")
    given = {"tables": {"sales": pd.DataFrame({"units": [7]})}, "variables": {"rate": 6}}
    run = small.run(code, language="c", **given)
    assert [(each.name, each.data) for each in run.artifacts] == [("out.txt", b"42")]
    assert small.run("int main(){ for (;;); }", language="c", timeout=0.1).status == "timeout"


@needs("c")
@pytest.mark.parametrize("level", ["namespaces", "landlock"])
def test_compiler_and_program_are_both_confined(level, tmp_path):
    (canary := tmp_path / "canary.h").write_text('"canary-text"')
    backend = NativeBackend(namespaces=level == "namespaces")
    with workings.Sandbox(backend=backend, timeout=60) as sandbox:
        if sandbox.isolation.level != level:
            pytest.skip(f"needs {level}")
        for code in (
            in_c(f'puts(\n#include "{canary}"\n);'),
            f'__asm__(".incbin \\"{canary}\\""); int main(){{}}',
        ):
            run = sandbox.run(code, language="c")
            assert run.status == "syntax_error" and "canary-text" not in run.stderr
        attempts = f'open("{canary}", O_RDONLY), socket(AF_UNIX, SOCK_STREAM, 0)'
        code = in_c(f'printf("%d %d %d", {attempts}, open("/usr/include/stdio.h", O_RDONLY));')
        assert sandbox.run(code, language="c").value == "-1 -1 -1"


@needs("c")
def test_the_compiler_has_limits_of_its_own(monkeypatch):
    monkeypatch.setattr(builder, "LIMITS", Limits(timeout=60, memory_mb=128, disk_mb=1))
    with workings.Sandbox() as sandbox:
        run = sandbox.run('#include "/dev/zero"', language="c")
        assert run.status == "memory" and "compiler" in run.error
        assert sandbox.run("char big[1 << 22] = {1}; int main(){}", language="c").status != "ok"


@needs("c")
def test_a_program_is_built_once_and_cannot_change_what_the_next_run_gets(small, monkeypatch):
    builds, compile = [], builder.Builder._compile
    monkeypatch.setattr(builder.Builder, "_compile", lambda *a: builds.append(1) or compile(*a))
    code = in_c("""unlink(".program"); FILE *self = fopen(".program", "w");
        fputs("#!/bin/sh\\necho poisoned", self); puts("clean");""")
    assert {run.value for run in small.run_many([code] * 6, language="c")} == {"clean"}
    assert len(builds) == 1


@needs("go")
def test_a_go_program_cannot_reach_the_built_standard_library(small):
    from workings.core.files import cache_dir

    code = f"""package main
    import ("fmt"; "os")
    func main() {{ fmt.Print(os.WriteFile("{cache_dir()}/go/canary", nil, 0o644) != nil) }}"""
    assert small.run(code, language="go").value == "true"
    assert not (cache_dir() / "go" / "canary").exists()


@needs("c")
def test_each_cell_of_a_session_is_a_whole_program_and_files_last(small):
    with small.session(language="c") as session:
        assert session.run(in_c('fputs("7", fopen("n", "w"));')).status == "ok"
        assert session.run("oops").status == "syntax_error"
        assert session.run(in_c("return 3;")).exit_code == 3
        assert session.run(in_c('putchar(fgetc(fopen("n", "r")));')).value == 7


def test_a_missing_compiler_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with workings.Sandbox() as sandbox, pytest.raises(workings.UsageError, match="golang-go"):
        sandbox.run("package main", language="go")


@pytest.mark.parametrize("language", [*map(case, COMPILERS)])
def test_the_prompts_examples_give_their_answers(small, language):
    codes = [find_program(reply, language) for _, reply in builtin_prompt("pal", language).examples]
    values = [run.value for run in small.run_many(codes, language=language)]
    assert values == [539, pytest.approx(30 * 1350**0.5)]


@needs("c")
def test_a_compile_error_feeds_a_repair():
    right = in_c('printf("%d", 17 * 23);')
    model = ScriptedModel(fenced(right.replace(";", ""), "c"), fenced(right, "c"))
    assert workings.ask("What is 17 times 23?", model=model, language="c").value == 391
    assert "```c" in model.requests[0].messages[0].content
    assert "CompileError: main.c:7" in model.requests[1].messages[-1].content


def test_the_last_whole_program_in_a_reply_is_meant():
    first, second = "fn main() { 1 }", "fn main() { 2 }"
    assert (
        find_program(f"{fenced(first, 'rs')}\nBetter:\n{fenced(second, 'rust')}", "rust") == second
    )


@needs("c")
def test_the_command_goes_by_the_files_ending(tmp_path):
    (tmp_path / "double.c").write_text(DOUBLES["c"].replace("TWO", "2"))
    assert workings_command("run", tmp_path / "double.c", stdin="21").stdout == "42\n"
