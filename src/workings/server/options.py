"""Where the server listens, whom it answers, and how much it takes on."""

import ipaddress
import re
from dataclasses import dataclass, field
from pathlib import Path

from workings.core.errors import UsageError

MB = 2**20
_SHORTEST_TOKEN = 16
_UNPACKED = 5  # how many times the largest body a zip, workbook or Parquet file may come to
_ABOVE_ZERO = ("max_requests", "max_sessions", "max_body_mb", "max_stored_mb", "idle_timeout")
_RANGES = {"port": (0, 65535), "grace": (0, 10**7), **dict.fromkeys(_ABOVE_ZERO, (1, 10**7))}
_MAKE_A_TOKEN = 'python -c "import secrets; print(secrets.token_urlsafe())"'


@dataclass(frozen=True, slots=True, kw_only=True)
class ServerOptions:
    """The flags of `workings serve` that are not a solver's. See `docs/guides/service.md`."""

    host: str = "127.0.0.1"
    port: int = 8765
    token: str | None = field(default=None, repr=False)
    no_token: bool = False
    server_names: tuple[str, ...] = ()
    workers: int | None = None
    processes: int = 0
    max_requests: int = 1024
    max_sessions: int = 64
    max_body_mb: int = 100
    max_stored_mb: int = 2048
    idle_timeout: int = 1800
    grace: int = 10
    quiet: bool = False
    workspace: Path | None = None  # the command gives the default folder, so no test can reach it
    definitions: Path | None = None

    @property
    def max_file_mb(self) -> int:
        return _UNPACKED * self.max_body_mb

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if not least <= getattr(self, name) <= most:
                flag = name.replace("_", "-")
                raise UsageError(f"--{flag} must be from {least} to {most:,}.")
        if self.token is not None:
            if self.no_token:
                raise UsageError("There is a token, and --no-token too. Drop one of them.")
            if len(self.token) < _SHORTEST_TOKEN or not re.fullmatch("[!-~]+", self.token):
                raise UsageError(
                    f"A token needs at least {_SHORTEST_TOKEN} ASCII characters, and no space. "
                    f"Make one with: {_MAKE_A_TOKEN}"
                )
        elif not (self.no_token or is_loopback(self.host)):
            raise UsageError(
                f"On {self.host or 'that address'}, other machines could run programs here. Set "
                f"WORKINGS_TOKEN to a secret, made with: {_MAKE_A_TOKEN}\n"
                "On a network that you trust, you can pass --no-token instead."
            )
        for name in self.server_names:
            if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
                raise UsageError(
                    f"--server-name takes a bare name such as workings.example.org, not {name!r}."
                )


def address_in(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """The IP address that `host` spells, or None if it is a name."""
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach `host`. No name is looked up."""
    address = address_in(host)
    return address.is_loopback if address else host.lower() == "localhost"
