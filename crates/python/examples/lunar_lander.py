"""Keeps a clumsy pilot of Gymnasium's lunar lander where a careful one has flown.

It needs `pip install 'rhogap[gymnasium]' 'gymnasium[box2d]'`.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.box2d.lunar_lander import heuristic

from rhogap.gym import LDMFilter
from rhogap.ldm import LearnedLDM, Training

Env = gymnasium.Env[Any, Any]
CRASH, LANDING = -100, 100


def flight(env: Env, seed: int, noise: float, hold: int) -> Iterator[tuple[Any, ...]]:
    """Gymnasium's own pilot, plus noise that is drawn again every `hold` steps."""
    random = np.random.default_rng(seed)
    state, _ = env.reset(seed=seed)
    while True:
        slip = random.normal(0, noise, 2)
        for _ in range(hold):
            action = np.clip(heuristic(env, state) + slip, -1, 1)
            following, reward, terminated, truncated, info = env.step(action)
            yield state, action, following, reward if terminated else 0, truncated, info
            if terminated or truncated:
                return
            state = following


def motion(observations: Any) -> Any:
    """The position, the angle and their rates, without the legs' switches."""
    return np.asarray(observations)[..., :6]


def learn(env: Env, flights: int, steps: int) -> LearnedLDM:
    log = [step for seed in range(flights) for step in flight(env, seed, noise=0.3, hold=1)]
    states, actions, following, endings, truncated, _ = map(np.array, zip(*log))
    return LearnedLDM.fit(
        motion(states),
        actions,
        motion(following),
        failed=endings == CRASH,
        finished=endings == LANDING,
        truncated=truncated,
        training=Training(steps=steps),
    )


def outcomes(env: Env, flights: int) -> str:
    """How the clumsy pilot's flights end, from starts that weren't recorded."""
    endings: Counter[float] = Counter()
    changed = []
    for seed in range(10**6, 10**6 + flights):
        steps = list(flight(env, seed, noise=1.0, hold=20))
        endings[steps[-1][3]] += 1
        changed += [info["ldm"]["verdict"] != "unchanged" for *_, info in steps if "ldm" in info]
    counts = f"{endings[LANDING]} landed, {endings[CRASH]} crashed, {endings[0]} timed out"
    return counts + (f", {np.mean(changed):.0%} of actions changed" if changed else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recorded", type=int, default=200, help="flights to learn from")
    parser.add_argument("--steps", type=int, default=8000, help="steps of training")
    parser.add_argument("--flights", type=int, default=100, help="flights to compare on")
    arguments = parser.parse_args()

    env = gymnasium.make("LunarLanderContinuous-v3")
    ldm = learn(env, arguments.recorded, arguments.steps)
    print(ldm.check)
    print("Alone:", outcomes(env, arguments.flights))
    # Even a filter that the check refuses is flown, so that the check can be judged.
    filtered = LDMFilter(env, ldm.filter(force=True), motion)
    print("Filtered:", outcomes(filtered, arguments.flights))


if __name__ == "__main__":
    main()
