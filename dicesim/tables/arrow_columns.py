"""Columns from pyarrow to numpy."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# pyarrow's own allocator reserves a gigabyte of addresses, which counts against a cap on memory.
MEMORY = pa.system_memory_pool()


def to_numpy(column: Any) -> NDArray[Any]:
    """A blank is None, or NaN among numbers. Equal texts are one object, which saves most of their memory."""
    if isinstance(column, pa.ChunkedArray):
        column = pa.concat_arrays(column.chunks, MEMORY)
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        column = pc.dictionary_encode(column, memory_pool=MEMORY)
    if not pa.types.is_dictionary(column.type):
        return np.asarray(column.to_numpy(zero_copy_only=False))
    # pyarrow itself may give a blank the value of another row.
    values, indices = np.asarray(column.dictionary.to_numpy(zero_copy_only=False)), column.indices
    if column.null_count:
        values = np.append(values.astype(object), np.array([None]))
        indices = indices.cast(pa.int64()).fill_null(-1)
    cells: NDArray[Any] = values[indices.to_numpy()]
    return cells
