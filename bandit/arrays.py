"""Names for the array types in annotations."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
Records = NDArray[Any]


def record(**fields: str) -> np.dtype[Any]:
    """Return the type of an array of records, from the names and types of its `fields`."""
    return np.dtype(list(fields.items()), align=True)
