"""Reading the files of Parquet, Stata and SAS with pandas."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ratingopt.dataset.column import Cells
from ratingopt.errors import InputError
from ratingopt.tables.files.sheet import Sheet, check_size

READERS: dict[str, Callable[..., Any]] = {
    ".parquet": partial(pd.read_parquet, engine="pyarrow"),
    ".dta": pd.read_stata,
    ".sas7bdat": pd.read_sas,
}


def read_frame_file(path: Path, encoding: str | None) -> Sheet:
    """The file as a sheet whose first row holds the columns' names. Only SAS files take an `encoding`."""
    suffix = path.suffix.lower()
    options = {"encoding": encoding or "infer"} if suffix == ".sas7bdat" else {}
    try:
        frame = READERS[suffix](path, **options)
    except ImportError as error:
        raise InputError('Parquet files need pyarrow: pip install "ratingopt[tables]".') from error
    except PermissionError:
        raise
    except Exception as error:  # each reader fails on a damaged file in many ways of its own
        reason = " ".join(str(error).split())
        raise InputError(f"{path.name} cannot be read as a {suffix} file: {reason}") from error
    check_size(*frame.shape)
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_cells(str(name), column) for name, column in frame.items()]
    return Sheet("", columns, np.full(len(frame) + 1, len(columns)))


def _cells(name: str, column: "pd.Series[Any]") -> Cells:
    cells = column.astype(object).where(column.notna(), "").tolist()
    if column.dtype == object:  # lists and the like count as text
        cells = [cell if pd.api.types.is_scalar(cell) else str(cell) for cell in cells]
    return np.fromiter(chain([name], cells), object, len(cells) + 1)
