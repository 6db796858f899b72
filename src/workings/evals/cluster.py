"""Trials on a cluster: each worker solves and grades whole problems on a bench of its own."""

import contextlib
import dataclasses
import logging
import os
from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import urlsplit

from workings.core.errors import UsageError
from workings.core.files import read_text
from workings.core.model_options import shareable
from workings.core.stored import from_json, to_json
from workings.evals.bench import Bench
from workings.evals.trials import Result, Trial
from workings.runtime import load_examples
from workings.sandbox.cluster import Cluster
from workings.solver import without_secrets

log = logging.getLogger("workings")

_ADDRESS_VARIABLES = {
    "openai": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "azure": "AZURE_OPENAI_ENDPOINT",
    "bedrock": "ANTHROPIC_BEDROCK_BASE_URL",
    "vertex": "ANTHROPIC_VERTEX_BASE_URL",
}


class ClusterBench:
    """Stands in for a `Bench`. No key is sent to the workers, which each use their own."""

    def __init__(
        self,
        address: str,
        solving: Mapping[str, Any],
        *,
        tolerance: float | None = None,
        requests_per_minute: float | None = None,
    ) -> None:
        self._here = Bench(solving)  # it checks the options, and loads nothing
        self.settings, self._pace = self._here.settings, requests_per_minute
        self._cluster = Cluster(address, _Trials(self._for_workers(solving), tolerance))

    @property
    def concurrency(self) -> int:
        """Enough trials at once that a worker never waits for its next."""
        return 2 * max(sum(self._cluster.threads.values()), 1)

    async def prepare(self) -> None:
        """Reach the cluster, and have every worker load the models."""
        workers = len(await self._cluster.start())
        threads = sum(self._cluster.threads.values())
        log.info("Workers: %d. Problems at once, at most: %d.", workers, threads)

    async def run(self, trial: Trial) -> Result:
        """The same as `Bench.run`."""
        share = self._pace and self._pace / max(len(self._cluster.threads), 1)
        result: Result = from_json(Result, await self._cluster.do((to_json(trial), share)))
        return result

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._cluster.close()
        await self._here.__aexit__()

    def _for_workers(self, solving: Mapping[str, Any]) -> dict[str, Any]:
        """Every setting in force here, wherever it was made, and the content of the files."""
        if self._here.setup.own_checks or self._here.setup.own_language:
            raise UsageError("Your own checks or language can't be sent to a cluster. Run it here.")
        sent = dataclasses.asdict(self._here.setup.settings)
        del sent["strategy"]
        variable = _ADDRESS_VARIABLES.get(sent["model"].partition(":")[0], "")
        # Without this machine's address, a worker would call the provider's own.
        sent["base_url"] = sent["base_url"] or os.environ.get(variable) or None
        address = urlsplit(sent["base_url"] or "")
        if "@" in address.netloc or address.query or address.fragment:
            raise UsageError(
                "The base URL may hold a key, and no key is sent to a cluster. "
                "Leave it out here, and set WORKINGS_BASE_URL on the workers."
            )
        if (options := sent["model_options"]) and options != shareable(options):
            raise UsageError(
                "The model options may hold a key, and no key is sent to a cluster. Leave headers "
                "and keys out here, and set them in WORKINGS_MODEL_OPTIONS on the workers."
            )
        if (prompt := solving.get("prompt")) is not None:
            sent["prompt"] = (
                read_text(prompt, what="the prompt") if os.path.exists(prompt) else prompt
            )
        if (examples := solving.get("examples")) is not None:
            pairs = load_examples(examples, sent["language"] or "python")
            sent["examples"] = [{"question": question, "reply": reply} for question, reply in pairs]
        return sent


@dataclasses.dataclass
class _Trials:
    """The worker's side: one bench."""

    solving: dict[str, Any]
    tolerance: float | None

    async def open(self, threads: int) -> None:
        self._stack = contextlib.AsyncExitStack()
        bench = Bench(self.solving, tolerance=self.tolerance)
        self._bench = await self._stack.enter_async_context(bench)
        # A setting that is unset on the client would be taken from the worker's environment.
        for name, value in without_secrets(bench.setup.settings).items():
            if name not in ("base_url", "strategy") and value != self.solving[name]:
                raise UsageError(
                    f"It sets {name} to {value}, which this run leaves unset, so its results "
                    "would differ. Set it in both places, or in neither."
                )
        await bench.prepare()

    async def do(self, item: tuple[Any, float | None], parcel: bytes | None) -> Any:
        trial, self._bench.pacer.requests_per_minute = item
        return to_json(await self._bench.run(from_json(Trial, trial)))

    async def close(self) -> None:
        await self._stack.aclose()
