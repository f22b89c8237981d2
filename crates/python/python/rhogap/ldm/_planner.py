"""A learned model of the step, and planning on it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from numpy.typing import ArrayLike

from .. import _arguments as take
from .. import _native
from .._arguments import Array
from .._calls import interruptible, stoppable
from ._filter import pairs
from ._learned import LearnedLDM, recorded


class Ensemble:
    """Several models of one step, each a linear fit plus a network. Use `fit`."""

    def __init__(self, fitted: _native.Ensemble) -> None:
        self._fitted = fitted

    @classmethod
    def fit(
        cls,
        state: ArrayLike,
        action: ArrayLike,
        next_state: ArrayLike,
        *,
        failed: ArrayLike | None = None,
        finished: ArrayLike | None = None,
        truncated: ArrayLike | None = None,
        members: int = 4,
        width: int = 64,
        steps: int = 4000,
        seed: int = 0,
    ) -> Ensemble:
        """Learns from rows as `LearnedLDM.fit` takes them. Each member draws its own episodes."""
        log = recorded(state, action, next_state, failed, finished, truncated)
        sizes = {"members": members, "width": width, "steps": steps}
        job = (log, [take.whole(*size) for size in sizes.items()], take.whole("seed", seed, 64))
        return cls(stoppable(lambda stop: _native.Ensemble.fit(*job, stop)))

    def predict(self, state: ArrayLike, action: ArrayLike) -> Array:
        """The members' mean next state. The last axes hold the states and the actions."""
        rows = pairs(state, action, self._fitted.shape)
        following = interruptible(lambda: self._fitted.predict(rows), rows.size)
        return following.reshape(*rows.shape[:-1], self._fitted.shape[0])

    def variance(self, state: ArrayLike, action: ArrayLike) -> Array:
        """The members' variance, in units of that of each state's change, averaged over the states."""
        rows = pairs(state, action, self._fitted.shape)
        variances = interruptible(lambda: self._fitted.variance(rows), rows.size)
        return variances.reshape(rows.shape[:-1])

    def __getstate__(self) -> str:
        return self._fitted.to_json()

    def __setstate__(self, state: str) -> None:
        self._fitted = _native.Ensemble.from_json(state)


class Decision(NamedTuple):
    """The first action of the chosen plan, and whether that keeps the constraint."""

    action: Array
    feasible: bool


class Planner:
    """Model-predictive control by sampling. Like the LDM, it guarantees nothing.

    Plans are the LDM's cloned policy plus an offset, rolled out on the ensemble.

    Args:
        ldm: It gives the constraint, and the policy around which plans are drawn.
        ensemble: The model of the step.
        reward: The worth of one plan, from the `[steps, states]` array of states that it leads to.
        ends: Whether a plan stops on reaching a state.
        constraint: With "ldm", the first action must be admitted, or else the backup's is taken.
            With "density", the plan should stay in the dense set.
        level: That of the constraint. By default it is the LDM's own.
        candidates: The plans tried at each step.
        horizon: The steps in a plan.
        reach: The widest offsets' deviation, as a share of each action's range in the data.
        persistence: The share of its offset that a plan keeps from one step to the next.
        seed: Fixes the offsets.
    """

    def __init__(
        self,
        ldm: LearnedLDM,
        ensemble: Ensemble,
        reward: Callable[[Array], float],
        *,
        ends: Callable[[Array], bool] | None = None,
        constraint: Literal["ldm", "density"] | None = "ldm",
        level: float | None = None,
        candidates: int = 24,
        horizon: int = 16,
        reach: float = 0.25,
        persistence: float = 1.0,
        seed: int = 0,
    ) -> None:
        ldm.threshold(level)
        self._ldm, self._ensemble, self._task = ldm, ensemble, (reward, ends)
        self._limit = constraint, ldm.level if level is None else level
        self._sampler = {
            "candidates": take.whole("candidates", candidates),
            "horizon": take.whole("horizon", horizon),
            "reach": reach,
            "persistence": persistence,
            "seed": take.whole("seed", seed, 64),
        }
        self.reset()

    def __call__(self, state: ArrayLike) -> Decision:
        """Plans from one state."""
        return Decision(*self._planner.act(take.numbers("state", state), self._task, self._limit))

    def reset(self) -> None:
        """Starts a new episode: forgets the last plan, and draws the same offsets again."""
        self._planner = _native.Planner(self._ldm._solved, self._ensemble._fitted, self._sampler)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_planner"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.reset()
