"""Where a recalibrated model came from."""

from typing import NamedTuple


class Parent(NamedTuple):
    """The model whose score was kept, and the table that it was recalibrated on."""

    file: str
    sha256: str  # of that file
    table: str
    table_sha256: str
