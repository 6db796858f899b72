"""Where a provider is, and the secrets that go only there."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl, unquote, urlsplit

from workings.core.download import host_of
from workings.core.errors import UsageError

# Providers echo part of a wrong key, and users paste keys where a name belongs.
_LOOKS_SECRET = re.compile(r"(?<=://)\S*(?=@)|\bsk-[\w*.-]{6,}|(?<=key=)[^\s&]+")


def without_secrets(text: str) -> str:
    """Blank out what looks like a key, or like the credentials in a URL."""
    return _LOOKS_SECRET.sub("***", text)


@dataclass(frozen=True, slots=True, kw_only=True)
class Address:
    """A server's base URL with its credentials taken out, so that no library logs them."""

    url: str
    key: str | None = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    query: dict[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    @staticmethod
    def parse(url: str, key: str | None) -> "Address":
        """Check a base URL and a key.

        Raises:
            UsageError: One of them can't be right.
        """
        import httpx2

        key = (key or "").strip() or None
        if key and not re.fullmatch("[ -~]+", key):
            raise UsageError(
                "The API key has a line break or a letter outside ASCII. Set it again."
            )
        try:
            parts = urlsplit(url.strip())
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
            httpx2.URL(url.strip())  # which is stricter about hosts
        except (ValueError, httpx2.InvalidURL):
            valid = False
        if not valid or re.search(r"[\x00-\x20\x7f]", url.strip()):
            raise UsageError("The base URL is not valid. Write it like http://localhost:8000/v1.")
        query, headers = dict(parse_qsl(parts.query)), {}
        secrets = [key, *(value for value in query.values() if len(value) >= 8)]
        if parts.username or parts.password:
            login = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
            token = base64.b64encode(login.encode(errors="replace")).decode()
            headers["Authorization"] = f"Basic {token}"
            password = parts.password or parts.username or ""
            secrets += [token, password, unquote(password)]
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        return Address(
            url=f"{parts.scheme}://{host_of(url.strip())}{path}",
            key=key,
            headers=headers,
            query=query,
            secrets=tuple(sorted(filter(None, secrets), key=len, reverse=True)),
        )

    def with_headers(self, headers: Mapping[str, str]) -> "Address":
        """The same with the user's own headers, any of which may be a secret."""
        tokens = (word for value in headers.values() for word in value.split()[-1:])
        secrets = sorted({*self.secrets, *tokens}, key=len, reverse=True)
        own = {name.title(): value.strip() for name, value in headers.items()}
        return replace(self, headers=self.headers | own, secrets=tuple(secrets))

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    def scrub(self, text: str) -> str:
        """Blank out every secret in what a server or a library said."""
        for secret in self.secrets:
            # A placeholder key such as "x" must not eat the letters of other words.
            pattern = (
                re.escape(secret) if len(secret) >= 8 else rf"(?<!\w){re.escape(secret)}(?!\w)"
            )
            text = re.sub(pattern, "***", text)
        return without_secrets(text)
