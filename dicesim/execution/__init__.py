"""Running chunks of work here, in worker processes, or on a dask cluster, with the same results."""

from dicesim.execution.workers import Workers

__all__ = ["Workers"]
