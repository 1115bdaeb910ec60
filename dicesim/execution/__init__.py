"""Running chunks of work here, in worker processes, or on a dask cluster, with the same results."""

from dicesim.execution.workers import Workers, map_chunks

__all__ = ["Workers", "map_chunks"]
