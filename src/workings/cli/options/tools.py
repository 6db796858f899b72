"""The flags that offer tools to programs."""

import contextlib
import os
from collections.abc import Iterator, Sequence

from workings.core.errors import UsageError
from workings.core.tools import Tool
from workings.tools import http_tool, load_tools, mcp_tools


@contextlib.contextmanager
def opened_tools(
    files: Sequence[str], servers: Sequence[str], hosts: Sequence[str]
) -> Iterator[list[Tool]]:
    """Gather the tools of `--tools`, `--mcp` and `--allow-host`."""
    with contextlib.ExitStack() as stack:
        tools = [tool for file in files for tool in load_tools(file)]
        tools += [tool for server in servers for tool in stack.enter_context(mcp_tools(server))]
        if hosts:
            headers = dict(map(_host_and_headers, hosts))
            tools.append(http_tool(headers.keys(), headers=headers))
        yield tools


def _host_and_headers(flag: str) -> tuple[str, dict[str, str]]:
    """Read `HOST[=VARIABLE]`. A token is named, never given, since command lines are public."""
    host, _, variable = flag.partition("=")
    if variable and not os.environ.get(variable):
        raise UsageError(f"After '{host}=', name an environment variable that holds its token.")
    return host, {"Authorization": f"Bearer {os.environ[variable].strip()}"} if variable else {}
