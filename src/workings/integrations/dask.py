"""A sandbox that is as large as a Dask cluster."""

from typing import Any

from workings.sandbox import Sandbox
from workings.sandbox.cluster import ClusterBackend

__all__ = ["DaskSandbox"]


class DaskSandbox(Sandbox):
    """A `Sandbox` whose programs run on a cluster's workers, each in that worker's own sandbox.

    It has no sessions and no host tools. A worker that is lost costs time, and never a result.

    Args:
        address: The Dask scheduler's, such as "tcp://10.0.0.5:8786".
        backend, require: As for `Sandbox`, on every worker.
        workers: How many programs may be under way at once. The cluster's threads are a limit too.
        **options: The other arguments of `Sandbox`.

    Raises:
        UsageError: An argument is wrong.
    """

    def __init__(
        self,
        address: str,
        *,
        backend: str = "auto",
        require: str | None = None,
        workers: int = 1024,
        **options: Any,
    ) -> None:
        on_workers = ClusterBackend(address, backend, require)
        super().__init__(backend=on_workers, require=require, workers=workers, **options)
