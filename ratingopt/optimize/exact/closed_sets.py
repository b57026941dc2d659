"""What the nodes that are already closed say about a new one.

If no model on some set of variables beats the cutoff, a better model must use a variable outside that
set. So it must hit the complement of every closed set, and a node in which no choice does is closed.
"""

import numpy as np

from ratingopt.arrays import Indices, Mask
from ratingopt.runtime.jit import compiled

MOST_SETS = 30_000
# The search for a choice gives up after looking at this many sets, which takes far less than a solve.
BUDGET = 300_000
LAST_BIT = 62


class ClosedSets:
    """The sets of variables whose bound has reached the cutoff, among `count` variables."""

    def __init__(self, count: int) -> None:
        self._outside, self._count = np.zeros((MOST_SETS, count), bool), 0

    def add(self, variables: Indices) -> None:
        """Record the set `variables` as closed, unless MOST_SETS are already held."""
        if self._count < MOST_SETS:
            self._outside[self._count] = True
            self._outside[self._count, variables] = False
            self._count += 1

    def cover(self, kept: Indices, free: Indices, room: int) -> bool:
        """Whether `kept` with any `room` of the `free` variables is known to lie in a closed set."""
        return not _can_hit(_not_yet_hit(self._outside[: self._count], kept, free), room)


@compiled
def _not_yet_hit(outside: Mask, kept: Indices, free: Indices) -> Indices:
    """The complements that hold no kept variable, as bits over the free ones.

    Free variables past the last bit share it, which can only make the sets easier to hit.
    """
    sets, count = np.zeros(len(outside), np.int64), 0
    for row in range(len(outside)):
        hit = False
        for variable in kept:
            hit |= outside[row, variable]
        if not hit:
            for index, variable in enumerate(free):
                sets[count] |= np.int64(outside[row, variable]) << min(index, LAST_BIT)
            count += 1
    return sets[:count]


@compiled
def _can_hit(sets: Indices, room: int) -> bool:
    """Whether `room` bits can meet every set, or the budget ran out first. The search is depth first."""
    # At each depth: the sets still to hit, the bits still allowed, and those still to try.
    unhit, counts = np.empty((room + 1, len(sets)), np.int64), np.zeros(room + 1, np.int64)
    allowed, to_try = np.zeros(room + 1, np.int64), np.zeros(room + 1, np.int64)
    depth, bit, spent = -1, 0, 0
    while spent < BUDGET:
        above = sets if depth < 0 else unhit[depth, : counts[depth]]
        spent += len(above) + 20
        depth += 1
        allowed[depth] = allowed[depth - 1] if depth else -1
        count = disjoint = covered = 0
        least = LAST_BIT + 2
        for members in above:
            if not members & bit:
                members &= allowed[depth]
                unhit[depth, count] = members
                count += 1
                if not members & covered:
                    disjoint, covered = disjoint + 1, covered | members
                size = _bit_count(members)
                if size < least:
                    least, to_try[depth] = size, members
        if not count:
            return True
        counts[depth] = count
        if disjoint > room - depth:  # each of those needs a bit of its own
            to_try[depth] = 0
        while not to_try[depth]:
            depth -= 1
            if depth < 0:
                return False
        bit = to_try[depth] & -to_try[depth]
        to_try[depth] ^= bit
        allowed[depth] &= ~bit
    return True


@compiled
def _bit_count(bits: int) -> int:
    count = 0
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count
