"""Gymnasium wrappers that apply an LDM's filter. They need `rhogap[gymnasium]`."""

from collections.abc import Callable
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import iterate
from numpy.typing import ArrayLike, NDArray

from ._arguments import Array, floats
from .ldm import SafetyFilter

__all__ = ["LDMFilter", "VectorLDMFilter"]

ToState = Callable[[Any], ArrayLike]
# The verdict where no action was filtered.
RESET = "reset"


class _Guard:
    """Filters a row of actions for each environment, and keeps them in the action space."""

    def __init__(
        self,
        safety_filter: SafetyFilter,
        observations: spaces.Space[Any],
        actions: spaces.Space[Any],
        state: ToState | None,
    ) -> None:
        low: ArrayLike
        high: ArrayLike
        if isinstance(actions, spaces.Box):
            low, high = actions.low, actions.high
        elif isinstance(actions, spaces.Discrete):
            low, high = actions.start, actions.start + actions.n - 1
        elif isinstance(actions, spaces.MultiDiscrete):
            low, high = actions.start, actions.start + actions.nvec - 1
        elif isinstance(actions, spaces.MultiBinary):
            low, high = np.zeros(actions.shape), np.ones(actions.shape)
        else:
            raise TypeError(f"the actions must be a Box or discrete, not {actions}")
        self.low, self.high = np.ravel(low), np.ravel(high)
        if self.low.size != safety_filter.shape[1]:
            raise ValueError(f"the filter has {safety_filter.shape[1]} actions, unlike {actions}")
        self.shape, self.dtype = actions.shape or (), np.dtype(actions.dtype)
        self.filter, self.space, self.to_state = safety_filter, observations, state
        self.states: Array | None = None

    def observe(self, observations: list[Any]) -> None:
        # A copy, since the policy may change its observation in place.
        self.states = np.array([np.ravel(self.state_of(one)) for one in observations], float)

    def state_of(self, observation: Any) -> Any:
        if self.to_state is not None:
            return self.to_state(observation)
        return _flat(self.space, observation)

    def fitted(self, actions: Array) -> NDArray[Any]:
        """The nearest actions that the space holds."""
        rounded = actions if self.dtype.kind == "f" else np.rint(actions)
        nearest: NDArray[Any] = np.clip(rounded, self.low, self.high).astype(self.dtype)
        return nearest

    def idle(self, count: int) -> NDArray[Any]:
        """What stands for the action where there was none."""
        return self.fitted(np.zeros((count, self.low.size))).reshape(count, *self.shape)

    def apply(self, actions: ArrayLike) -> tuple[NDArray[Any], NDArray[np.str_]]:
        if self.states is None:
            raise gymnasium.error.ResetNeeded("reset the environment before its first step")
        count, given = len(self.states), floats("action", actions)
        if given.size != count * self.low.size or np.isnan(given).any():
            raise ValueError(f"action: expected {count * self.low.size} numbers, not {given}")
        asked = self.fitted(given.reshape(count, -1))
        exact, found = self.filter(self.states, asked)
        taken, verdicts = self.fitted(exact), np.asarray(found)
        # Rounding may carry a corrected action back over the edge of what is admitted.
        for row in np.flatnonzero((verdicts == "corrected") & (taken != exact).any(axis=1)):
            tried = taken[row].copy(), self.onward(taken[row], exact[row] - asked[row])
            admitted = (a for a in tried if self.filter(self.states[row], a).verdict == "unchanged")
            if (first := next(admitted, None)) is None:
                verdicts[row] = "fallback"
            else:
                taken[row] = first
        return taken.reshape(count, *self.shape), verdicts

    def onward(self, action: NDArray[Any], direction: Array) -> NDArray[Any]:
        """The next action of the space in that direction."""
        gaps = np.abs(np.spacing(action)) if self.dtype.kind == "f" else 1.0
        return self.fitted(action + np.sign(direction) * gaps)


def _flat(space: spaces.Space[Any], observation: Any) -> Array:
    """An observation's numbers, in the order in which a Minari dataset's are read."""
    if isinstance(space, spaces.Dict):
        return np.concatenate([_flat(space[key], observation[key]) for key in sorted(space.spaces)])
    if isinstance(space, spaces.Tuple):
        return np.concatenate([_flat(*part) for part in zip(space.spaces, observation)])
    return floats("observation", observation).ravel()


class LDMFilter(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Passes each action through a filter, and puts what it did in `info["ldm"]`.

    That is a dict of the `action` taken, which lies in the action space, and the `verdict`.
    After a reset the verdict is "reset", and the action is the one nearest to zero. A vector
    environment gets a `VectorLDMFilter`.

    Args:
        env: An environment whose actions are a `Box`, or are discrete.
        safety_filter: What an LDM's `filter` method returns.
        state: Takes an observation to the LDM's state. By default its numbers are the state.
    """

    def __new__(cls, env: Any = None, *arguments: Any, **named: Any) -> Any:
        if isinstance(env, VectorEnv):
            return VectorLDMFilter(env, *arguments, **named)
        return super().__new__(cls)

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        safety_filter: SafetyFilter,
        state: ToState | None = None,
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, safety_filter=safety_filter, state=state, _disable_deepcopy=True
        )
        gymnasium.Wrapper.__init__(self, env)
        self._guard = _Guard(safety_filter, env.observation_space, env.action_space, state)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._guard.observe([observation])
        return observation, {**info, "ldm": {"action": self._guard.idle(1)[0], "verdict": RESET}}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        taken, verdicts = self._guard.apply(action)
        observation, reward, terminated, truncated, info = self.env.step(taken.copy()[0])
        self._guard.observe([observation])
        info = {**info, "ldm": {"action": taken[0], "verdict": str(verdicts[0])}}
        return observation, reward, terminated, truncated, info


class VectorLDMFilter(VectorWrapper):
    """The same for a vector environment, whose actions are filtered in one batch.

    `info["ldm"]` has an entry for each environment. The verdict is "reset" for one that ignores
    its action because it starts anew. `state` takes the observation of one environment.
    """

    def __init__(
        self, env: VectorEnv, safety_filter: SafetyFilter, state: ToState | None = None
    ) -> None:
        super().__init__(env)
        single = env.single_observation_space, env.single_action_space
        self._guard = _Guard(safety_filter, *single, state)
        mode = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self._resets_late = mode == AutoresetMode.NEXT_STEP
        self._ended = np.zeros(env.num_envs, bool)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        mask = np.array((options or {}).get("reset_mask", np.ones(self.num_envs)), bool)
        observations, info = self.env.reset(seed=seed, options=options)
        self._guard.observe(list(iterate(self.observation_space, observations)))
        self._ended &= ~mask
        verdicts = np.full(self.num_envs, RESET)
        return observations, _noted(info, self._guard.idle(self.num_envs), verdicts, mask)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        taken, verdicts = self._guard.apply(actions)
        observations, rewards, terminated, truncated, info = self.env.step(taken.copy())
        self._guard.observe(list(iterate(self.observation_space, observations)))
        taken[self._ended], verdicts[self._ended] = self._guard.idle(1), RESET
        self._ended = np.logical_or(terminated, truncated) & self._resets_late
        info = _noted(info, taken, verdicts, np.ones(self.num_envs, bool))
        return observations, rewards, terminated, truncated, info


def _noted(
    info: dict[str, Any], actions: NDArray[Any], verdicts: NDArray[np.str_], mask: NDArray[np.bool_]
) -> dict[str, Any]:
    """Each key has a mask of the environments that it is for, as in any vector environment."""
    own = {"action": actions, "verdict": verdicts.astype(object)}
    own |= {f"_{key}": mask.copy() for key in own}
    return {**info, "ldm": own, "_ldm": mask}
