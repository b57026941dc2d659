"""The default fit beside HA as printed, with all pairs, on a few cells of the paper's grid."""

import multiprocessing
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path

from benchmarks.common import command_line, judge, paper_size, timed_fit
from benchmarks.plain import select_plain, solve_plain
from ratingopt.model.classifier import Shape

# An easy cell, a middling one, and the one on which our fit is slowest.
CELLS = [(Shape.BAD_INSIDE, -0.3, 5), (Shape.GOOD_INSIDE, -0.15, 10), (Shape.BAD_INSIDE, -0.05, 15)]


def plain_ha(data: Path, shape: Shape, q: float, size: int, pipe: Connection) -> None:
    """Sends the seconds so far after Step 1 and after Step 3."""
    x, good = paper_size(data)
    started = time.perf_counter()
    _, hat = solve_plain(x, good, shape, q)
    pipe.send(time.perf_counter() - started)
    solve_plain(x[:, select_plain(x, good, q, hat, size)], good, shape, q)
    pipe.send(time.perf_counter() - started)


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--cap", type=float, default=300, help="most seconds for each plain fit")
    options = parser.parse_args()
    x, good = paper_size(options.data)
    whole_ratios, step_ratios = [], []
    for shape, q, size in CELLS:
        _, ours = timed_fit(x, good, shape, q, size)
        context = multiprocessing.get_context("spawn")
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=plain_ha, args=(options.data, shape, q, size, sender))
        process.start()
        sender.close()  # so that a crash is an error here, not a wait until the cap
        step_one = receiver.recv()
        cap = min(options.cap, max(90, 120 * ours))  # by then the target is decided
        finished = receiver.poll(max(0, cap - step_one))
        whole = receiver.recv() if finished else cap
        process.kill()
        process.join()
        whole_ratios.append(whole / ours)
        step_ratios.append(step_one / ours)
        over = "" if finished else "over "
        print(
            f"{shape}, q = {q}, S = {size}: ours {ours:.2f} s; plain Step 1 {step_one:.1f} s "
            f"({step_ratios[-1]:.1f} times); "
            f"plain HA {over}{whole:.0f} s ({over}{whole_ratios[-1]:.0f} times)",
            flush=True,
        )
    return judge(
        {
            "100 times faster than plain HA": min(whole_ratios) >= 100,
            "5 times faster than plain Step 1": min(step_ratios) >= 5,
        }
    )


if __name__ == "__main__":
    sys.exit(main())
