"""From a model's name to the model."""

import difflib
import logging
import pkgutil
import re
from collections.abc import Callable

from workings.core.errors import UsageError
from workings.core.model_options import ModelOptions
from workings.core.providers import HOSTED, NAME_FORMS, PROVIDERS
from workings.core.text import printable
from workings.models.base import BuiltInModel
from workings.models.hosted.address import without_secrets

log = logging.getLogger("workings")

_FORMS = f"local, {NAME_FORMS}"
_LIKELY_PROVIDERS = {
    r"(gpt-|chatgpt-|o\d)[^:]*": "openai",
    r"gemini-[^:]*": "gemini",
    r"claude[^:]*": "anthropic",
    r"[^:]*\.jsonl(\.gz)?": "recorded",
    r"[^:]*(\.gguf|/.*)": "local",
    r"(llama|qwen|mistral|gemma|phi|deepseek)[\w.:-]*": "ollama",
}


def load_model(
    name: str,
    *,
    base_url: str | None = None,
    api_key: str | None = None,
    options: ModelOptions | None = None,
) -> BuiltInModel:
    """Return the model of that name. Nothing is downloaded, loaded or called until it is used.

    Raises:
        UsageError: The name, the base URL or the key can't be right.
    """
    if not 0 < len(name) <= 4096 or printable(name) != name or "\n" in name:
        raise UsageError(f"That is not a model's name. Use {_FORMS}.")
    if "://" in name:
        raise UsageError(
            "A model's name can't hold a URL. For a server, use openai:NAME and give the base URL "
            "apart; for a model on the hub, use local:OWNER/REPO."
        )
    provider, colon, rest = (part.strip() for part in name.partition(":"))
    if provider not in PROVIDERS:
        shown = without_secrets(name)
        raise UsageError(f"Unknown model '{shown}'.{_suggestion(shown)} Use {_FORMS}.")
    if not rest and (colon or provider != "local"):
        raise UsageError(f"'{name}' lacks the part after the colon. Use {_FORMS}.")
    path = f"workings.models.{PROVIDERS[provider]}"
    kind: Callable[..., BuiltInModel] = pkgutil.resolve_name(path)
    if provider in HOSTED:
        return kind(rest, base_url, api_key, options or {})
    if options:
        log.warning("%s does not use model options, which are for hosted models.", name)
    if base_url:
        log.warning("%s does not use a base URL. To use a server, name it openai:NAME.", name)
    return kind(rest or None)


def _suggestion(name: str) -> str:
    provider, colon, rest = name.partition(":")
    near = difflib.get_close_matches(provider.lower(), PROVIDERS, n=1, cutoff=0.7)
    misspelt = [f"{each}{colon}{rest}" for each in near if colon or each == "local"]
    likely = [
        f"{each}:{name}" for form, each in _LIKELY_PROVIDERS.items() if re.fullmatch(form, name)
    ]
    guesses = likely + misspelt
    return f" Did you mean '{guesses[0]}'?" if guesses else ""
