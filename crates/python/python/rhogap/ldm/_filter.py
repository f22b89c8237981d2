"""The safety filter."""

from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _arguments as take
from .. import _native
from .._arguments import Array
from .._calls import interruptible

VERDICTS = np.array(["unchanged", "corrected", "fallback"])


class Filtered(NamedTuple):
    """The action to take. After a "fallback", the filter found no admitted action.

    For a batch, each has an entry for every pair.
    """

    action: Array
    verdict: Literal["unchanged", "corrected", "fallback"] | NDArray[np.str_]


class Solved(Protocol):
    @property
    def _solved(self) -> _native.GridLdm | _native.LearnedLdm: ...


def pairs(state: Any, action: Any, widths: tuple[int, int]) -> Array:
    """Each state followed by its action, along the last axis. The other axes broadcast."""
    states, actions = widths
    parts = take.points("state", state, states), take.points("action", action, actions)
    shape, other = parts[0].shape[:-1], parts[1].shape[:-1]
    if shape != other:
        shape = np.broadcast_shapes(shape, other)
    joined = np.empty((*shape, states + actions))
    joined[..., :states], joined[..., states:] = parts
    return joined


def is_single(values: Array, width: int) -> bool:
    return values.ndim < 2 and values.size == width


class SafetyFilter:
    """Stands between a policy and the plant. An LDM's `filter` method makes one.

    Attributes:
        shape: The numbers of states and of actions.
    """

    def __init__(self, ldm: Solved, limit: float) -> None:
        self._ldm, self._limit, self.shape = ldm, limit, ldm._solved.shape

    def __call__(self, state: ArrayLike, action: ArrayLike) -> Filtered:
        """The `action` if the LDM admits it in this `state`, or else another.

        In a batch the last axes hold the states and the actions, and the others broadcast.
        """
        solved, (states, actions) = self._ldm._solved, self.shape
        at, asked = take.floats("state", state), take.floats("action", action)
        if is_single(at, states) and is_single(asked, actions):
            return Filtered(*solved.filter(at, asked, self._limit))
        rows = pairs(at, asked, self.shape)
        taken, places = interruptible(lambda: solved.filter_rows(rows, self._limit), rows.size)
        shape = rows.shape[:-1]
        # A vector of actions that are one number each comes back as such a vector.
        is_bare = actions == 1 and asked.ndim < 2
        taken = taken.reshape(shape if is_bare else (*shape, actions))
        return Filtered(taken, VERDICTS[places].reshape(shape))
