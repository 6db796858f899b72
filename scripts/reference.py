"""Write the reference pages for the commands, the settings and the Python API, from the code.

Run it after you change a flag, a setting, a public signature or a public docstring.
"""

import dataclasses
import importlib
import inspect
import itertools
import re
import runpy
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click
import griffe

from workings.cli import cli
from workings.cli.options.help_sections import Sectioned, sections_of
from workings.core.settings import Settings

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "docs" / "reference"
NOTICE = "<!-- Made from the code by `python scripts/reference.py`. Don't edit this page. -->"
SETTINGS = {field.name: field for field in dataclasses.fields(Settings)}

OTHER_VARIABLES = {
    "WORKINGS_CONFIG": "The path of the settings file, in place of the usual one.",
    "WORKINGS_CACHE_DIR": "The folder for models, prompt caches, cached replies, data sets and "
    "the chat's history.",
    "WORKINGS_THREADS": "How many threads the embedded model uses. The default is every core.",
    "WORKINGS_KEEP_ALIVE": "For how many idle minutes the [embedded model](../guides/models.md) "
    "stays loaded after `ask` or `chat`. The default is 10, and 0 unloads it at once.",
    "WORKINGS_TOKEN": "The token that clients of [the service](../guides/service.md) must send.",
    "WORKINGS_WORKSPACE": "The folder in which `workings serve` keeps "
    "[analyses](workspace.md), unless it is given `--workspace`.",
    "WORKINGS_DEBUG": "If it is set, an error or a failed check is shown with its traceback.",
    "NO_COLOR": "If it is set, the terminal gets no colours.",
}
# The order of the API's page. Any other name of the package itself comes after these.
TOPICS = {
    "Asking questions": "Solver ask Chat Answer Finding Alternative LineageStep Input Symbolic",
    "The steps of an answer": "Step Reply Program Execution ToolCall Note",
    "Reading tables": "read_table read_tables Table Assumption",
    "Replaying records": "replay Replay as_function",
    "Running programs": "Sandbox Session Run",
    "Checking and scoring": "check grade Verdict evaluate Evaluation Scores Result Problem",
    "Errors": "WorkingsError UsageError NoValueError UnavailableError ModelUnavailableError "
    "SandboxUnavailableError",
}


def pages() -> dict[Path, str]:
    """Each page's path, with the text that it should have."""
    package = griffe.load("workings", search_paths=[ROOT / "src"])
    made = {"commands": commands_page(), "settings": settings_page(package)}
    made["api"] = ApiPage(package).paragraphs()
    return {
        FOLDER / f"{name}.md": with_links("\n\n".join([NOTICE, *filter(None, paragraphs)]) + "\n")
        for name, paragraphs in made.items()
    }


def with_links(text: str) -> str:
    """Turn each path of the docs that a docstring names into a link."""

    def to_page(found: re.Match[str]) -> str:
        words = (found["anchor"] or found["page"]).replace("-", " ").capitalize()
        return f"[{words.replace('python', 'Python')}](../{found['path']})"

    pattern = r"`docs/(?P<path>\w+/(?P<page>[\w-]+)\.md(#(?P<anchor>[\w-]+))?)`"
    return re.sub(pattern, to_page, text)


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    whole = [heads, ["---"] * len(heads), *lines] if lines else []
    return "\n".join(f"| {' | '.join(line)} |" for line in whole)


def link(heading: str) -> str:
    return f"[`{heading}`](#{re.sub(r'[^a-z0-9_ -]', '', heading.lower()).replace(' ', '-')})"


def listed(names: Iterable[str]) -> str:
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} and {last}" if others else last


class Once:
    """Tables in which a row that an earlier heading has is only named, with a link to that."""

    def __init__(self, *heads: str) -> None:
        self.heads = heads
        self.homes: dict[tuple[str, ...], str] = {}

    def table(self, heading: str, rows: Iterable[tuple[str, ...]]) -> str:
        """The rows that are new. A row is a name, and then its cells."""
        new = [row for row in rows if self.homes.setdefault(row, heading) == heading]
        return table(self.heads, (row[1:] for row in new))

    def others(self, heading: str, rows: Iterable[tuple[str, ...]]) -> Iterator[str]:
        old = sorted((row for row in rows if self.homes[row] != heading), key=self.homes.get)
        for home, alike in itertools.groupby(old, key=self.homes.get):
            yield f"It also takes {listed(row[0] for row in alike)} as {link(home)} does."


# The commands


def commands_page() -> Iterator[str]:
    yield "# Commands"
    yield (
        "This page has what `workings COMMAND --help` prints for each command. Many flags are "
        "[settings](settings.md), which you can also set once for every command. "
        "[The command line](command-line.md) explains pipes and exit statuses."
    )
    contexts = list(commands_under(click.Context(cli, info_name="workings")))
    rows = ((link(each.command_path), each.command.get_short_help_str(200)) for each in contexts)
    yield table(("Command", "What it does"), rows)
    flags = Once("Flag", "Meaning")
    for context in contexts:
        yield from command_section(context, flags)


def commands_under(parent: click.Context) -> Iterator[click.Context]:
    group = parent.command
    commands = {each.name: each for each in getattr(group, "others", ())}
    if isinstance(group, click.Group):
        commands = {name: group.get_command(parent, name) for name in group.list_commands(parent)}
    for name, command in commands.items():
        context = click.Context(command, info_name=f"{parent.command_path} {name}")
        yield context
        yield from commands_under(context)


def command_section(context: click.Context, flags: Once) -> Iterator[str]:
    command, path = context.command, context.info_name
    yield f"## `{path}`"
    yield f"```text\n{path} {' '.join(command.collect_usage_pieces(context))}\n```"
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        if paragraph.startswith("\b"):  # click's mark for lines that are kept as they are
            _, title, lines = paragraph.split("\n", 2)
            lines = re.sub("(?m)^  ", "", lines)
            yield f"{title}\n\n```{'sh' if title.startswith('Example') else 'text'}\n{lines}\n```"
        else:
            yield as_markdown(paragraph)
    sections = {
        title: [(re.search(r"--[\w-]+", f)[0], f"`{f}`", as_markdown(says)) for f, says in rows]
        for title, rows in sections_of(context).items()
    }
    every = [row for rows in sections.values() for row in rows if row[0] != "--help"]
    if isinstance(command, Sectioned) and not flags.homes:  # the first has too many for one table
        for title, rows in sections.items():
            if shown := flags.table(path, (row for row in rows if row in every)):
                yield f"### {title}\n\n{shown}"
    else:
        yield flags.table(path, every)
    yield from flags.others(path, every)


def as_markdown(text: str) -> str:
    """Help as one line, with its flags marked as code."""
    return re.sub(r"(?<![\w`'-])--[a-z][\w-]*", r"`\g<0>`", " ".join(text.split()))


# The settings


def settings_page(package: griffe.Module) -> Iterator[str]:
    yield "# Settings"
    yield (
        "A setting has one name everywhere: `max_steps=` in Python, `--max-steps` on the command "
        "line, `WORKINGS_MAX_STEPS` in the environment, and `max_steps` in the settings file. "
        "[Configuration](configuration.md) says where that file is, and which of these "
        "wins."
    )
    meanings = described(package["core.settings.Settings"], "attributes")
    rows = (
        (f"`{name}`", default_of(field), f"{meanings[name]} {range_of(field)}")
        for name, field in SETTINGS.items()
    )
    yield table(("Setting", "Default", "Meaning"), rows)
    yield "## Other variables"
    yield "These are read only from the environment. Some [backends](backends.md) have more."
    rows = ((f"`{name}`", meaning) for name, meaning in OTHER_VARIABLES.items())
    yield table(("Variable", "Meaning"), rows)


def default_of(field: dataclasses.Field) -> str:
    return "" if field.default is None else f"`{str(field.default).lower().removesuffix('.0')}`"


def range_of(field: dataclasses.Field) -> str:
    words = {"gt": "over", "ge": "at least", "lt": "under", "le": "at most"}
    bounds = [f"{words[kind]} {bound:,}" for kind, bound in field.metadata.items()]
    return f"It must be {' and '.join(bounds)}." if bounds else ""


# The Python API


def entries(thing: griffe.Object, kind: str) -> list:
    """The paragraphs of a docstring, or the entries under one of its headings."""
    text = thing.docstring.value if thing.docstring else ""
    # Griffe would take what follows the first of several names for a type.
    text = re.sub(r"(?m)^    \w+(, \w+)+:", lambda names: names[0].replace(", ", ","), text)
    sections = griffe.parse_google(griffe.Docstring(text), warnings=False) if text else ()
    found = [each.value for each in sections if each.kind.value == kind]
    return found if kind == "text" else [entry for section in found for entry in section]


def described(thing: griffe.Object, kind: str) -> dict[str, str]:
    """What a docstring says of each argument or attribute. One entry may have several names."""
    return {
        name.strip(" *"): entry.description
        for entry in entries(thing, kind)
        for name in entry.name.split(",")
    }


def code(expression: object) -> str:
    return "" if expression is None else f"`{expression}`"


class ApiPage:
    """Every public name, as the test of the public surface counts them."""

    def __init__(self, package: griffe.Module) -> None:
        self.package = package
        self.surface = runpy.run_path(str(ROOT / "tests" / "surface" / "listing.py"))
        self.arguments = Once("Argument", "Type", "Meaning")
        self.shown: dict[str, str] = {}
        # A class of options describes them, or else the first function that takes it does.
        self.options: dict[str, dict[str, str]] = {}

    def paragraphs(self) -> Iterator[str]:
        yield "# The Python API"
        yield (
            "This page lists the public names, which keep working from release to release. "
            "[Using Workings from Python](../guides/python.md) shows how they fit together."
        )
        returned = {kind.__name__: kind.__module__ for kind in self.surface["RETURNED"]}
        own = {name: self.find(f"{module}.{name}") for name, module in returned.items()}
        own |= self.exports("workings")
        for title, names in TOPICS.items():
            yield from self.section(title, {name: own.pop(name) for name in names.split()})
        yield from self.section("Other names", own)
        for module in dict.fromkeys([*self.surface["MODULES"][1:], "workings.testing"]):
            yield from self.section(f"`{module}`", self.exports(module))

    def find(self, path: str) -> griffe.Object:
        found = self.package.modules_collection[path]
        return found.final_target if found.is_alias else found

    def exports(self, module: str) -> dict[str, griffe.Object]:
        names = [str(name) for name in self.find(module).exports if not name.endswith("_async")]
        return {name: self.find(f"{module}.{name}") for name in names}

    def section(self, title: str, things: dict[str, griffe.Object]) -> Iterator[str]:
        yield f"## {title}" if things else ""
        for name, thing in things.items():
            if self.shown.setdefault(thing.path, title) != title:
                yield f"{link(name)} can be imported from here too."
            elif thing.is_class:
                yield from self.a_class(name, thing)
            elif thing.is_function:
                yield from self.a_function("###", name, thing)
            else:
                yield f"### `{name}`\n\n```text\n{name} = {thing.value}\n```"

    def a_class(self, name: str, kind: griffe.Class) -> Iterator[str]:
        yield f"### `{name}`"
        start = kind.members.get("__init__")
        is_made = start and start.lineno and name not in ("Chat", "Session", "Work")
        if is_made:
            yield signature(name, start)
        yield from entries(kind, "text")
        if bases := [base.name for base in kind.resolved_bases if base.path in self.shown]:
            yield f"It is a kind of {link(bases[0])}."
        if "close_async" in kind.members:
            yield "Use it in `with` or `async with`, or call `close` or `close_async` at the end."
        if is_made:
            yield from self.how_to_call(name, start, documented=kind)
        public = self.surface["PARTLY_PUBLIC"].get(name)
        if public is None:
            own = (key for key, member in kind.members.items() if not member.is_alias)
            public = [
                key for key in own if key[0] != "_" and key not in self.surface["UNDOCUMENTED"]
            ]
        members = {key: member for key, member in kind.all_members.items() if key in public}
        meanings = described(kind, "attributes")
        rows = (
            (f"`{key}`", code(each.annotation), meanings.get(key) or "".join(entries(each, "text")))
            for key, each in members.items()
            if each.is_attribute and each.annotation
        )
        yield table(("Attribute", "Type", "Meaning"), rows)
        for key, member in members.items():
            if member.is_function and member.docstring and not key.endswith("_async"):
                yield from self.a_function("####", f"{name}.{key}", member)

    def a_function(self, level: str, name: str, function: griffe.Function) -> Iterator[str]:
        yield f"{level} `{name}`"
        yield signature(name, function)
        yield from entries(function, "text")
        if f"{function.name}_async" in function.parent.members:
            yield f"Its async version is `{name}_async`."
        yield from self.how_to_call(name, function, documented=function)

    def how_to_call(
        self, name: str, function: griffe.Function, *, documented: griffe.Object
    ) -> Iterator[str]:
        """Its arguments, its result and its errors."""
        arguments = {each[0]: each for each in self.arguments_of(function, documented)}
        rows = [
            (key, f"`{key}`", code(kind), says) for key, kind, says in arguments.values() if says
        ]
        yield self.arguments.table(name, rows)
        yield from self.arguments.others(name, rows)
        settings = [key for key, _, says in arguments.values() if key in SETTINGS and not says]
        if SETTINGS.keys() <= arguments.keys():
            yield "It takes all the [settings](settings.md)."
        elif settings:
            yield f"It takes the [settings](settings.md) {listed(settings)}."
        if returns := " ".join(entry.description for entry in entries(documented, "returns")):
            yield f"**Returns:** {returns}"
        errors = (
            (code(each.annotation), each.description) for each in entries(documented, "raises")
        )
        yield table(("Raises", "When"), errors)

    def arguments_of(self, function: griffe.Function, documented: griffe.Object) -> Iterator[tuple]:
        """Each name, type and meaning, with the arguments that a typed `**options` stands for."""
        meanings = described(documented, "parameters")
        for each in function.parameters:
            if not str(each.annotation).startswith("Unpack["):
                yield starred(each), each.annotation, meanings.get(each.name)
                continue
            options = self.find(each.annotation.slice.canonical_path)
            for group in (options, *options.mro()):
                own = described(group, "attributes") or meanings
                said = self.options.setdefault(group.path, own)
                for key, option in group.members.items():
                    yield key, option.annotation, said.get(key) if key in SETTINGS else said[key]


def starred(parameter: griffe.Parameter) -> str:
    stars = {"variadic positional": "*", "variadic keyword": "**"}.get(parameter.kind.value, "")
    return stars + parameter.name


def signature(name: str, function: griffe.Function) -> str:
    """Without the arguments' types, which are in their table."""
    parts = []
    for each in function.parameters:
        if each.kind.value == "keyword-only" and not any(part[0] == "*" for part in parts):
            parts.append("*")
        part, default = starred(each), each.default
        if isinstance(default, griffe.ExprName | griffe.ExprAttribute):  # a private constant
            default = repr(eval(str(default), vars(importlib.import_module(function.module.path))))
        if part != "self" and part[0] != "_":
            parts.append(part if part[0] == "*" or default is None else f"{part}={default}")
    result = "" if function.name == "__init__" else f" -> {function.returns}"
    start = f"{'async ' * ('async' in function.labels)}{name}("
    line = f"{start}{', '.join(parts)}){result}"
    if len(line) > 100:
        line = "".join([f"{start}\n", *(f"    {part},\n" for part in parts), f"){result}"])
    return f"```text\n{line}\n```"


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
