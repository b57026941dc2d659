"""Whether a folder takes new files."""

import secrets
from pathlib import Path


def try_writing_in(folder: Path) -> None:
    """Raise OSError if `folder` takes no new files.

    `tempfile` would do, but on Windows it tries a forbidden folder for hours.
    """
    probe = folder / f".{secrets.token_hex(4)}.probe"
    probe.touch(exist_ok=False)
    probe.unlink()
