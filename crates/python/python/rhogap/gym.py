"""A Gymnasium wrapper that applies an LDM's filter. It needs `rhogap[gymnasium]`."""

from collections.abc import Callable
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from .ldm import SafetyFilter

__all__ = ["LDMFilter"]


class LDMFilter(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Passes each action through a filter, and puts what it did in `info["ldm"]`.

    That is a dict of the `action` taken and the `verdict`. The action stays in double
    precision, since rounding could carry it over the edge of what is admitted.

    Args:
        env: An environment with a `Box` of actions.
        safety_filter: What an LDM's `filter` method returns.
        state: Takes an observation to the LDM's state. By default they are the same.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        safety_filter: SafetyFilter,
        state: Callable[[Any], ArrayLike] = np.asarray,
    ) -> None:
        if not isinstance(env.action_space, gymnasium.spaces.Box):
            raise TypeError(f"the actions must be a Box, not {env.action_space}")
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, safety_filter=safety_filter, state=state, _disable_deepcopy=True
        )
        gymnasium.Wrapper.__init__(self, env)
        self._filter, self._to_state = safety_filter, state
        self._state: ArrayLike | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._observe(observation)
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        if self._state is None:
            raise gymnasium.error.ResetNeeded("reset the environment before its first step")
        taken, verdict = self._filter(self._state, action)
        taken = taken.reshape(np.shape(action))
        observation, reward, terminated, truncated, info = self.env.step(taken)
        self._observe(observation)
        info = {**info, "ldm": {"action": taken, "verdict": verdict}}
        return observation, reward, terminated, truncated, info

    def _observe(self, observation: Any) -> None:
        # A copy, since the policy may change its observation in place.
        self._state = np.array(self._to_state(observation))
