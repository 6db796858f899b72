"""`ollama:`: Ollama's chat completions, and the context that it gives a model."""

import contextlib
import ipaddress
import logging
import os
import re
from typing import Any

from workings.core.chat import Request
from workings.core.errors import ContextOverflowError
from workings.core.model_options import ModelOptions
from workings.models.hosted.address import Address
from workings.models.hosted.openai import CompatibleModel

log = logging.getLogger("workings")

_MEND = "Start Ollama with a higher OLLAMA_CONTEXT_LENGTH."


class OllamaModel(CompatibleModel):
    """Its chat completions can't set the context, so `prepare` asks what it is."""

    provider = "ollama"
    key_variable = "OLLAMA_API_KEY"

    def __init__(
        self, model: str, base_url: str | None, api_key: str | None, options: ModelOptions
    ) -> None:
        super().__init__(model, base_url, api_key, options)
        self._limit_name = "max_tokens"
        self._refusals.omitted.clear()
        self._warned = self._knows_context = False
        setting = os.environ.get("OLLAMA_CONTEXT_LENGTH", "")
        self.context_tokens = int(setting) if re.fullmatch("[1-9][0-9]{2,7}", setting) else 4096

    def _find_address(self, base_url: str | None, api_key: str | None) -> Address:
        url = server_url(base_url or os.environ.get("OLLAMA_HOST", ""))
        if not (url.endswith("/v1") or (base_url and url.count("/") > 2)):
            url += "/v1"
        return Address.parse(url, api_key or os.environ.get(self.key_variable))

    async def _prepare(self) -> None:
        client = await self._client()
        if self._knows_context:
            return
        from openai import APIError

        api = self._address.url.removesuffix("/v1") + "/api"
        # An older server or a gateway may not say. The first request reports any real failure.
        with contextlib.suppress(APIError, ValueError, LookupError, TypeError):
            if not (loaded := self._among(await client.get(f"{api}/ps", cast_to=object))):
                # With no prompt, this only loads the model.
                load = {"model": self._model, "stream": False}
                await client.post(f"{api}/generate", body=load, cast_to=object)
                loaded = self._among(await client.get(f"{api}/ps", cast_to=object))
            if (tokens := int(loaded["context_length"])) > 0:
                self.context_tokens, self._knows_context = tokens, True

    def _among(self, running: Any) -> dict[str, Any]:
        names = (self._model.lower(), f"{self._model.lower()}:latest")
        return next((each for each in running["models"] if str(each["name"]).lower() in names), {})

    def _body(self, request: Request, unwanted: set[str]) -> dict[str, Any]:
        # Padding takes few tokens. Without it, a token is three to five characters.
        characters = sum(len(" ".join(message.content.split())) for message in request.messages)
        if self._knows_context and characters > 5 * self.context_tokens:
            raise ContextOverflowError(
                f"The prompt is too long for the {self.context_tokens:,} tokens that Ollama gives "
                f"{self._model}. {_MEND}"
            )
        if characters > 3 * self.context_tokens and not self._warned:
            self._warned = True
            log.warning(
                "This prompt may be over %s tokens, and Ollama drops what does not fit without a "
                "word. %s",
                f"{self.context_tokens:,}",
                _MEND,
            )
        # Ollama takes a missing temperature for 1.0, whatever the model's own default is.
        return super()._body(request, unwanted) | {"temperature": request.temperature or 0}

    def _mend(self, status: int) -> str:
        mends = {0: "Start it with: ollama serve", 404: f"Fetch it with: ollama pull {self._model}"}
        return mends.get(status) or super()._mend(status)


def server_url(setting: str) -> str:
    """Read `OLLAMA_HOST`, in which the scheme, the host and the port are each optional."""
    setting = setting.strip().strip("\"'").strip()
    if setting == "ollama.com":
        return "https://ollama.com"
    scheme, given, rest = setting.rpartition("://")
    place, _, path = rest.partition("/")
    with contextlib.suppress(ValueError):
        place = f"[{ipaddress.IPv6Address(place)}]"
    host = re.sub(r":\d*$", "", place)
    port = place.removeprefix(host).rstrip(":") or ("" if given else ":11434")
    # A server that listens on every address is reached on this machine's own.
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}.get(host, host)
    return f"{scheme or 'http'}://{host}{port}/{path}".rstrip("/")
