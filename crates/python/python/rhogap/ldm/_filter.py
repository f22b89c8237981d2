"""The safety filter."""

from typing import Literal, NamedTuple, Protocol

from numpy.typing import ArrayLike

from .. import _native
from .._arguments import Array, floats


class Filtered(NamedTuple):
    """The action to take. After a "fallback", the state had no admitted action."""

    action: Array
    verdict: Literal["unchanged", "corrected", "fallback"]


class Solved(Protocol):
    @property
    def _solved(self) -> _native.GridLdm | _native.LearnedLdm: ...


class SafetyFilter:
    """Stands between a policy and the plant. An LDM's `filter` method makes one."""

    def __init__(self, ldm: Solved, limit: float) -> None:
        self._ldm, self._limit = ldm, limit

    def __call__(self, state: ArrayLike, action: ArrayLike) -> Filtered:
        """The `action` if the LDM admits it in this `state`, or else one that it does."""
        pair = floats("state", state), floats("action", action)
        return Filtered(*self._ldm._solved.filter(*pair, self._limit))
