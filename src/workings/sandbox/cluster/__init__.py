"""Private: doing work on a Dask cluster, whose workers each keep a sandbox warm."""

from workings.sandbox.cluster.backend import ClusterBackend
from workings.sandbox.cluster.connection import Cluster

__all__ = ["Cluster", "ClusterBackend"]
