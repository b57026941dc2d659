"""Write a saved model as one SQL SELECT, or as a table of points to apply by hand."""

import argparse
import hashlib
from pathlib import Path

from ratingopt.errors import InputError
from ratingopt.runtime.writing import check_new_workbook, check_outputs, write_outputs


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `export` to `parser`."""
    parser.add_argument("model", type=Path, help="a report, or a file saved with --model")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="PATH",
        help=".sql for the SELECT, or .xlsx for the points table (default: MODEL.sql)",
    )
    parser.add_argument(
        "--table",
        metavar="NAME",
        help="the table that the SELECT reads, as NAME or SCHEMA.NAME (default: firms)",
    )


def run(options: argparse.Namespace) -> str:
    """Write the SELECT or the points table that `options` ask for, and return the text to print."""
    output = options.output or options.model.parent / f"{options.model.stem}.sql"
    if output.suffix.lower() not in (".sql", ".xlsx"):
        raise InputError(f"-o must end in .sql or .xlsx, unlike {output}.")
    check_outputs([output], options.model)

    from ratingopt.export.points_sheet import points_workbook
    from ratingopt.export.query import select_statement
    from ratingopt.model.saved import load_model

    model = load_model(options.model)
    if output.suffix.lower() == ".xlsx":
        if options.table is not None:
            raise InputError("--table belongs to the SELECT, so -o must end in .sql.")
        check_new_workbook(output, "points table")
        write_outputs({output: points_workbook(model)})
        return f"Points table: {output}"
    _check_replaceable(output)
    table = "firms" if options.table is None else options.table
    write_outputs({output: _signed(select_statement(model, table).encode())})
    return f"Columns that table {table} needs: {', '.join(model.row_inputs)}\nSQL: {output}"


def _signed(query: bytes) -> bytes:
    return f"-- SHA-256 of the lines below: {hashlib.sha256(query).hexdigest()}\n".encode() + query


def _check_replaceable(path: Path) -> None:
    """Refuse an existing file, unless `export` wrote it and nobody has changed it since."""
    content = path.read_bytes() if path.is_file() else b""
    if content and content != _signed(content.partition(b"\n")[2]):
        raise InputError(f"{path} exists and may hold your work. Choose another -o, or delete it first.")
