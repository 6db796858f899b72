"""Programs that read standard input and print, in the ways that competition entries do."""

import shutil
import subprocess

import pytest

INPUT = "3\n10 20 12\n"
SUM = "const sum = (line) => line.split(' ').reduce((a, b) => a + Number(b), 0);\n"
LINES = "const rl = require('readline').createInterface({input: process.stdin});\n"
NODE = [
    "console.log(sum(require('fs').readFileSync('/dev/stdin', 'utf8').split('\\n')[1]))",
    "console.log(sum(require('fs').readFileSync(0).toString().trim().split('\\n')[1]))",
    """const fs = require('node:fs'), local = fs.existsSync('input.txt');
    const name = process.platform === 'linux' && !local ? process.stdin.fd : 'input.txt';
    fs.writeSync(1, sum(fs.readFileSync(name, {encoding: 'ascii'}).split('\\n')[1]) + '\\n')""",
    """const data = require('fs').readFileSync(0); let at = 0;
    function next() {
      let n = 0;
      while (data[at] < 48) at++;
      while (data[at] >= 48) n = n * 10 + data[at++] - 48;
      return n;
    }
    next(); console.log('%d', next() + next() + next())""",
    """const fs = require('fs'), piece = Buffer.alloc(4); let text = '', count;
    while ((count = fs.readSync(0, piece, 0, 4, null))) text += piece.toString('utf8', 0, count);
    fs.writeFileSync('/dev/stdout', Buffer.from(sum(text.split('\\n')[1]) + '\\n'))""",
    "require('fs').readFile(0, 'utf8', (_, text) => console.log(sum(text.split('\\n')[1])))",
    LINES + "const all = []; rl.on('line', (l) => all.push(l)).on('close', () => "
    "{ console.log(sum(all[1])); process.exit(0); console.log('late') })",
    LINES + "rl.once('line', () => rl.once('line', (l) => { console.log(sum(l)); rl.close() }))",
    LINES + "rl.question('', () => rl.question('', (l) => console.log(sum(l))))",
    LINES + "(async () => { let l; for await (l of rl); console.log(sum(l)) })()",
    LINES + "const lines = rl[Symbol.asyncIterator]();\n"
    "async function main() { await lines.next(); console.log(sum((await lines.next()).value)) }\n"
    "if (require.main === module) main()",
    LINES + "let last; rl.on('line', (l) => last = l);\n"
    "require('events').once(rl, 'close').then(() => console.log(sum(last)))",
    """process.stdin.resume(); process.stdin.setEncoding('utf-8'); let text = '';
    process.stdin.on('data', (chunk) => { text += chunk });
    process.stdin.on('end', () => console.log(sum(text.split(require('os').EOL)[1])))""",
    """const chunks = []; process.stdin.on('data', (chunk) => chunks.push(chunk));
    process.on('exit', () => console.log(sum(Buffer.concat(chunks).toString().split('\\n')[1])))""",
    """process.stdin.on('readable', () => { const chunk = process.stdin.read();
    if (chunk !== null) process.stdout.write(sum(`${chunk}`.split('\\n')[1]) + '\\n') })""",
    """(async () => { let text = ''; for await (const chunk of process.stdin) text += chunk;
    setTimeout(() => console.log(sum(text.split('\\n')[1])), 5) })()""",
]


@pytest.mark.parametrize("code", NODE)
def test_node_programs(sandbox, code):
    run = sandbox.run(f"#!/usr/bin/env node\n{SUM}{code}", language="js", stdin=INPUT)
    assert (run.status, run.stdout, run.value) == ("ok", "42\n", 42), run.error


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="needs Node, to compare with")
def test_node_itself_prints_the_same(tmp_path):
    (tmp_path / "input").write_text(INPUT)
    for code in NODE:
        (tmp_path / "main.js").write_text(SUM + code)
        subprocess.run("node main.js < input > output", shell=True, cwd=tmp_path, check=True)
        assert (tmp_path / "output").read_text() == "42\n", code


def test_imports_and_text_beyond_ascii(sandbox):
    code = """import * as fs from 'node:fs'
import { createInterface as lines } from "readline";
const data = fs.readFileSync(0); console.log(data.length, data.toString(), typeof lines)"""
    assert sandbox.run(code, language="js", stdin="é€").stdout == "5 é€ function\n"


@pytest.mark.parametrize(
    ("code", "exit_code", "words"),
    [
        ("rl.on('line', (l) => { console.log(l); nope() })", 1, "line 2"),
        ("rl.once('line', async (l) => { console.log(l); nope() })", 1, "ReferenceError"),
        ("rl.on('line', (l) => { console.log(l); try { process.exit(3) } catch {} })", 3, "3"),
        ("console.log(3); process.exitCode = 4", 4, "status 4"),
    ],
)
def test_a_failure_in_a_callback_ends_the_program(sandbox, code, exit_code, words):
    run = sandbox.run(LINES + code, language="js", stdin=INPUT)
    assert (run.status, run.exit_code, run.stdout) == ("runtime_error", exit_code, "3\n")
    assert words in run.error


BUFFERED = """import atexit, io, sys
sys.stdout = held = io.StringIO()
atexit.register(lambda: sys.__stdout__.write(held.getvalue()))
input()
print(sum(map(int, input().split())))
"""


@pytest.mark.parametrize(
    ("code", "exit_code"),
    [
        (BUFFERED, 0),
        (BUFFERED + "sys.exit()", 0),
        (BUFFERED + "sys.exit(2)", 2),
        (BUFFERED + "1 / 0", 1),
        (BUFFERED + "atexit.register(lambda: 1 / 0)\npass", 0),
        ("out = open(1, 'w')\nout.write('42\\n')", 0),
    ],
)
def test_python_writes_what_it_held_until_its_exit(sandbox, code, exit_code):
    run = sandbox.run(code, stdin=INPUT, value_from="stdout")
    assert (run.stdout, run.exit_code) == ("42\n", exit_code)


def test_a_session_does_not_exit_after_a_cell(sandbox):
    with sandbox.session() as session:
        assert session.run("import atexit\n_ = atexit.register(print, 'bye')").stdout == ""


@pytest.mark.slow
def test_figures_outlast_the_exit_handlers(sandbox):
    run = sandbox.run("import pylab\npylab.bar([1], [2])")  # not preloaded, so it registers one
    assert [artifact.name for artifact in run.artifacts] == ["figure-1.png"]
