"""Random numbers for compiled code: SplitMix64, whose whole state is one integer that is easy to save.

Handing a numpy Generator to numba would cost more than a whole choice does.
"""

import numpy as np
from numpy.typing import NDArray

from bandit.arrays import Floats
from bandit.jit import compiled, compiled_part

Stream = NDArray[np.uint64]  # of length 1
STRIDE = np.uint64(0x9E3779B97F4A7C15)


def new_stream(seed: int) -> Stream:
    """Return the state of a new stream of random numbers, made from `seed`."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).astype(np.uint64)


@compiled_part
def scramble(bits: np.uint64) -> np.uint64:
    """Return `bits` mixed by SplitMix64's output function."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@compiled_part
def uniform(stream: Stream) -> float:
    """Advance `stream`, and return a random number from 0 up to, but never, 1."""
    stream[0] += STRIDE
    return np.int64(scramble(stream[0]) >> np.uint64(11)) * 2.0**-53


@compiled
def fill_uniform(stream: Stream, draws: Floats) -> None:
    """Fill `draws` with uniform random numbers from `stream`."""
    for index in range(len(draws)):
        draws[index] = uniform(stream)
