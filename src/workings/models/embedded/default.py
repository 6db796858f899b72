"""Which model plain `local` stands for."""

import contextlib
import json
import logging
import os
import time
from pathlib import Path

from workings.core.download import RefusedError, UnreachableError, host_of
from workings.core.errors import UsageError
from workings.core.files import cache_dir, write_atomically
from workings.models.embedded.hub import SMOLLM3, HubModel

log = logging.getLogger("workings")

BEST = HubModel("Qwen/Qwen3-4B-GGUF", "Qwen3-4B-Q4_K_M.gguf")
FALLBACK = HubModel(SMOLLM3)
OLD_FALLBACK = HubModel("HuggingFaceTB/SmolLM2-1.7B-Instruct")  # used only if it is here already
_RETRY_AFTER = 24 * 3600  # seconds. A refusal may be a proxy's, on a network that the user leaves.


class Default:
    """The best model, or a fallback for as long as the hub refuses that.

    Attributes:
        model: None until the hub has been asked.
    """

    def __init__(self) -> None:
        refused = _seconds_since_refusal() is not None
        self.model = BEST if BEST.cached() else _fallback() if refused else None

    @property
    def name(self) -> str:
        return f"local:{self.model.repo}" if self.model else "local"

    async def fetch(self) -> Path:
        age = _seconds_since_refusal()
        if age is None or age > _RETRY_AFTER or self.model is None:
            self.model = await _choose(refused_before=age is not None)
        file = await self.model.fetch()
        if self.model == OLD_FALLBACK:
            _suggest_upgrade(file)
        return file


async def _choose(*, refused_before: bool) -> HubModel:
    fallback = _fallback()
    try:
        await BEST.fetch()
        return BEST
    except RefusedError:
        if not refused_before:
            log.warning(
                "The hub refuses %s, so 'local' is %s for as long as it does.",
                BEST.repo,
                fallback.repo,
            )
    except UnreachableError:
        if not fallback.cached():
            raise
        if not refused_before:
            log.warning("Can't download %s now, so this run uses %s.", BEST.repo, fallback.repo)
            return fallback
    await fallback.fetch()  # if this is refused too, there is nothing to remember
    with contextlib.suppress(UsageError):  # a read-only cache costs a request each run
        write_atomically(_refusal_file(), _refusal())
    return fallback


def _fallback() -> HubModel:
    return OLD_FALLBACK if not FALLBACK.cached() and OLD_FALLBACK.cached() else FALLBACK


def _suggest_upgrade(old_file: Path) -> None:
    if (told := cache_dir() / "models" / "upgrade-suggested").exists():
        return
    log.warning(
        "'local' is %s, which you have already. %s is much better: ask once with --model local:%s "
        "(a 6.2 GB download that becomes a 1.9 GB file), and 'local' uses it from then on. "
        "You may then delete %s.",
        *(OLD_FALLBACK.repo, FALLBACK.repo, FALLBACK.repo, old_file),
    )
    with contextlib.suppress(OSError):
        told.touch()


def _refusal_file() -> Path:
    return cache_dir() / "models" / "refused.json"


def _refusal() -> str:
    hub = host_of(os.environ.get("HF_ENDPOINT") or "https://huggingface.co")
    return json.dumps({"version": 1, "hub": hub, "model": BEST.repo})


def _seconds_since_refusal() -> float | None:
    with contextlib.suppress(OSError):
        if _refusal_file().read_bytes() == _refusal().encode():
            return abs(time.time() - _refusal_file().stat().st_mtime)
    return None
