"""Value iteration for a Lyapunov density model."""

import numpy as np
from with_scipy import Array
from worker import Work


def value_iteration(energy: Array, successors: Array) -> Work:
    indices = successors.astype(np.intp)

    def work() -> tuple[Array]:
        # A successor of −1 reads the last entry.
        states = np.append(energy.min(axis=1), np.inf)
        pairs = np.empty_like(energy)
        while True:
            np.take(states, indices, out=pairs, mode="wrap")
            np.maximum(pairs, energy, out=pairs)
            least = pairs.min(axis=1)
            if np.array_equal(least, states[:-1]):
                return (pairs,)
            states[:-1] = least

    return work
