"""A fixed-size sample of the contexts that a policy has learnt, with the arms that were played in each.

It lets `evaluate` notice a log that the policy has already learnt from. A context's hash picks its slot,
and a slot keeps the context with the highest hash, so the counts of a kept context are complete.
"""

import numpy as np

from bandit.arrays import Floats, Hashes
from bandit.chance import STRIDE, scramble
from bandit.jit import compiled, compiled_part

SLOTS = 2048
Sample = Hashes  # [slot]: the context's hash, then the rows of each arm


def new_sample(arms: int) -> Sample:
    """Return an empty sample for a policy with `arms` arms."""
    return np.zeros((SLOTS, 1 + arms), np.uint64)


@compiled_part
def _hash(context: Floats) -> np.uint64:
    """In single precision, so that a trip through a file does not change it."""
    key = STRIDE
    for value in context:
        key = (key + np.uint64(np.float32(value + 0.0).view(np.uint32))) * STRIDE
        key ^= key >> np.uint64(32)
    return scramble(key) >> np.uint64(11)  # 53 bits pass through any JSON tool


@compiled_part
def record_row(sample: Sample, context: Floats, arm: int) -> None:
    """Count a play of `arm` in `context`, if that context holds or wins its slot in `sample`."""
    key = _hash(context)
    slot = sample[key % np.uint64(SLOTS)]
    if key > slot[0]:
        for column in range(len(slot)):
            slot[column] = 0
        slot[0] = key
    if key == slot[0]:
        slot[1 + arm] += np.uint64(1)


@compiled
def _fill_hashes(contexts: Floats, hashes: Hashes) -> None:
    for row in range(len(contexts)):
        hashes[row] = _hash(contexts[row])


def hashes_of(contexts: Floats) -> Hashes:
    """Return a hash for each row of `contexts`, a table of numbers."""
    hashes = np.empty(len(contexts), np.uint64)
    _fill_hashes(np.array(contexts, float, order="C"), hashes)
    return hashes


def plays_in(sample: Sample, contexts: Floats) -> Floats:
    """Return how often each arm was learnt in each of `contexts`, or zero if `sample` lacks the context."""
    hashes = hashes_of(contexts)
    slots = sample[hashes % np.uint64(SLOTS)]
    return np.where((slots[:, 0] == hashes)[:, None], slots[:, 1:], 0).astype(float)
