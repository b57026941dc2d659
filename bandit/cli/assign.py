"""Give each row of a table an arm, with the propensity that it had."""

import argparse
import json
from collections import Counter
from itertools import count
from pathlib import Path

from bandit.cli.source import add_source, listed, read_source, warn
from bandit.cli.state import State, add_state
from ratingopt.errors import InputError
from ratingopt.runtime.writing import check_outputs


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `assign` to `parser`."""
    add_state(parser)
    add_source(parser, "one customer to a row")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="PATH", help=".csv or .xlsx (default: INPUT-assigned.csv)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object on stdout")


def run(options: argparse.Namespace) -> str:
    """Assign arms to the table in `options`, write it and the state file, and return the text to print."""
    output = options.output or options.input.with_name(f"{options.input.stem}-assigned.csv")
    if output.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"-o must end in .csv or .xlsx, unlike {output}.")
    check_outputs([options.state], options.input)
    if output.resolve() == options.state.resolve():
        raise InputError("The state file and -o need different paths.")
    check_outputs([output], options.input)

    from bandit.report.assigned import assigned_file

    state = State.open(options)
    campaign = state.campaign
    source = read_source(options, options.input, list(campaign.kinds or ()))
    added = campaign._assign(source)
    kinds, counts = campaign.kinds or {}, Counter(added["arm"])
    warn(source)
    # An earlier file is the only record of the arms that it gave out, and may hold rewards too.
    earlier = _free_name(output) if output.exists() else None
    files = {earlier: output.read_bytes()} if earlier else {}
    state.save(files | {output: assigned_file(source, kinds, added, output.suffix.lower())})

    used = [source.context_column(name) for name in kinds]
    left_out = [column.name for column in source.table.columns if column not in used]
    if options.json:
        facts = {"rows": source.rows, "arms": {arm: counts[arm] for arm in campaign.arms}}
        facts |= {"learnt_rows": campaign.rows, "context": list(kinds), "left_out": left_out}
        return json.dumps(facts | {"output": str(output), "earlier_output": earlier and str(earlier)})
    lines = [
        f"Assigned {source.rows:,} rows, going by the {campaign.rows:,} that have been learnt.",
        f"Arms: {listed([f'{arm} {counts[arm]:,}' for arm in campaign.arms])}.",
        f"Context: {listed(list(kinds)) or 'none'}." + f" Not used: {listed(left_out)}." * bool(left_out),
        *([f"The earlier {output.name} is kept as {earlier.name}."] if earlier else []),
        f"Add a column 'reward' to {output}, and give that file to learn.",
    ]
    return "\n".join(lines)


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-earlier-{number}") for number in count(1))
    return next(name for name in names if not name.exists())
