"""Help and completion."""

import re

import click
import pytest
from click.shell_completion import ShellComplete
from click.testing import CliRunner
from helpers import workings_command

from workings.cli import cli
from workings.cli.options import common
from workings.core.errors import UsageError
from workings.core.providers import PROVIDERS
from workings.core.settings import STRATEGIES
from workings.formats.documents import FORMATS
from workings.models import load_model
from workings.sandbox import LANGUAGES, LEVELS
from workings.sandbox.backends import BACKENDS
from workings.strategies import strategy_named

COMMANDS = cli.list_commands(click.Context(cli))


def help_of(name):
    return CliRunner().invoke(cli, [name, "--help"], catch_exceptions=False).output


def completed(line):
    *words, typed = line.split(" ")
    found = ShellComplete(cli, {}, "workings", "_WORKINGS_COMPLETE").get_completions(words, typed)
    return [item.value if item.type == "plain" else item.type for item in found]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example(name):
    assert re.search(rf"Examples?:\n.*workings {name}\b", help_of(name))


def test_the_names_in_help_are_those_of_the_library():
    listed = (common.BACKENDS, common.FORMATS, common.LANGUAGES, common.LEVELS)
    assert listed == tuple(map(tuple, (BACKENDS, FORMATS, LANGUAGES, LEVELS)))
    assert tuple(strategy_named(name).__name__ for name in STRATEGIES) == STRATEGIES


@pytest.mark.parametrize("provider", PROVIDERS)
def test_each_provider_is_named_in_help_and_in_errors(provider):
    assert provider in help_of("ask")
    with pytest.raises(UsageError, match=f"Use .*{provider}"):
        load_model("nonsense")


def test_every_flag_of_ask_is_under_a_heading():
    assert re.search(r"Options:\n  -h, --help .*\n\nYour data:\n  --file", help_of("ask"))


def test_chat_lists_no_flag_that_it_refuses():
    assert "--verify" not in help_of("chat")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ask Why --file sal", ["file"]),
        ("ask Why --strategy c", ["calculator", "chain", "cot"]),
        ("ask Why --date-order d", ["dmy"]),
        ("ask Why --model o", ["openai:", "ollama:"]),
        ("chat --db ", ["file"]),
        ("table ", ["file"]),
        ("run ", ["file"]),
        ("replay a.json --backend g", ["gvisor"]),
        ("replay a.json --se", ["--set", "--separator"]),
    ],
)
def test_completion(line, expected):
    assert completed(line) == expected


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_each_shell_gets_its_script(shell):
    done = workings_command(env={"_WORKINGS_COMPLETE": f"{shell}_source"})
    assert f"_WORKINGS_COMPLETE={shell}_complete" in done.stdout
