"""HTTP clients, with the environment's proxy and certificates."""

import re
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from workings.core.errors import UnavailableError

if TYPE_CHECKING:
    import httpx2

_PROXIES = "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY"


def is_loopback(host: str) -> bool:
    """Whether a host's name means this machine."""
    return bool(re.fullmatch(r"localhost|127\.[\d.]+|::1|0\.0\.0\.0", host))


def plain_host(url: str) -> str | None:
    """The host of an HTTP address. None if it is malformed, or has room for a secret."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        return None
    return parts.hostname if is_valid and not re.search(r"[@?#]|[^!-~]", url) else None


def http_client(
    kind: "type[httpx2.AsyncClient]", *, proxied: bool = True, **options: Any
) -> "httpx2.AsyncClient":
    """Make a client of that class.

    Raises:
        UnavailableError: The environment names a proxy or certificates that can't be used.
    """
    import httpx2

    try:
        # Made apart, since `trust_env` would turn the user's certificates off with the proxy.
        certificates = httpx2.create_ssl_context()
    except OSError as error:
        raise UnavailableError(
            f"Can't load the certificates for HTTPS: {error.strerror}. Check SSL_CERT_FILE."
        ) from None
    try:
        return kind(verify=certificates, trust_env=proxied, **options)
    except ImportError:
        raise UnavailableError(
            f"The SOCKS proxy in {_PROXIES} needs a package. Run: pip install socksio"
        ) from None
    except (ValueError, httpx2.InvalidURL):  # their words may quote a password
        raise UnavailableError(
            f"Can't read the proxy in {_PROXIES}, or NO_PROXY. Write it like http://HOST:PORT or "
            "socks5://HOST:PORT."
        ) from None
