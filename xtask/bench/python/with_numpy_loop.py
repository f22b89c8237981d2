"""The forecast of a pendulum under the law from positions, with its runs side by side."""

import itertools

import numpy as np
from scipy.linalg import expm
from with_scipy import Array
from worker import Work

RUNS = 299
LAP = 2.0


def place(a: Array, b: Array, pole: float) -> Array:
    """Ackermann's formula, for a double pole."""
    shifted = a - pole * np.eye(2)
    return np.linalg.inv(np.column_stack([b, a @ b]))[1] @ shifted @ shifted


def forecast(
    holds: Array,
    covariance: Array,
    residuals: Array,
    row_period: float,
    friction: float,
    step: float,
    rate: float,
    delay: float,
    gain: float,
) -> Work:
    """The delay is under one period. The answer is the median of the largest errors."""
    period = 1 / rate
    needed = (holds[:, 2] - holds[:, 3]) / holds[:, 4]
    slope = (holds[:, 5:7] + needed[:, None] * holds[:, 7:9]).mean(axis=0)
    rates = np.array([[0, 1, 0], [*slope, 1], [0, 0, 0]])
    whole, half, early, late = (
        expm(rates * time)[:2] for time in (period, period / 2, period - delay, delay)
    )
    feedback = place(whole[:, :2], whole[:, 2], np.exp(-gain * period))
    correction = place(whole[:, :2].T, whole[0, :2], np.exp(-3 * gain * period))[
        :, None
    ]

    def work() -> tuple[Array]:
        random = np.random.default_rng(0)
        variances, directions = np.linalg.eigh(covariance)
        factor = directions * np.sqrt(variances.clip(0))
        plants = (factor @ random.standard_normal((len(factor), RUNS))).reshape(
            -1, 2, RUNS
        )
        starts, offsets = (
            random.integers(len(residuals), size=RUNS),
            random.random(RUNS),
        )
        # Each has the two errors, and then what is held: the forcing, or the push.
        true, known = np.zeros((3, RUNS)), np.zeros((3, RUNS))
        torque, worst = np.zeros(RUNS), np.zeros(RUNS)
        for index, (now, coming) in enumerate(itertools.pairwise(holds)):
            time = index * period
            terms = (
                now[5:].reshape(2, 2) @ true[:2]
                + plants[int(time % LAP / LAP * len(plants))]
            )
            push = residuals.take(starts + int(time / row_period), mode="wrap")
            push += friction * np.sign(now[1] + true[1]) - slope @ true[:2]
            true[2] = (now[3] - now[2]) + terms[0] + (now[4] + terms[1]) * torque + push
            counts = (now[0] + early[0] @ true) / step + offsets
            measured = (np.rint(counts) - offsets) * step - now[0]
            true[:2] = whole @ true
            np.maximum(worst, np.abs(true[0]), out=worst)

            known[:2] += correction * (measured - known[0])
            known[:2] = late @ known
            known[2] = -feedback @ known[:2]
            middle = half @ known
            means = coming[5:].reshape(2, 2) @ middle
            demand = coming[2] - coming[3] - friction * np.sign(coming[1])
            torque = (demand + known[2] + slope @ middle - means[0]) / (
                coming[4] + means[1]
            )
            known[:2] = early @ known
        return (np.median(worst, keepdims=True),)

    return work
