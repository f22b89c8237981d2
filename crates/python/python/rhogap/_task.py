"""A tracking task."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from numpy.typing import ArrayLike

from ._arguments import Formulas, formulas, numbers, tables, whole

LISTS = (
    "gain",
    "lambda_",
    "disturbance",
    "initial_error",
    "state_error",
    "tolerance",
    "input_limit",
)


@dataclass(frozen=True)
class Task:
    """A reference, the gains and the conditions, as the flags of `rhogap certify`.

    A value per chain or per input may be given once for all.

    Attributes:
        reference: The desired position as a formula in `t`, one per chain. With `times`,
            the positions at those times, a column per chain; a path is laid along them.
        times: Rising times in seconds. The task starts at the first.
        duration: The task's length in seconds. By default, the span of `times`.
        gain: The rate at which the filtered error decays. Only tuning can do without.
        lambda_: A repeated pole at −λ. First-order chains need none.
        rate: The controller's rate in Hz, or "continuous". By default a raw log's.
        delay: Seconds from measuring to acting, without the hold. By default the log's.
        disturbance: The most that acts on the highest derivative besides f + g u. By
            default the largest held-out residual.
        initial_error: For each state, the half-width of the start around the reference.
        state_error: For each state, the half-width of the error in what is fed back.
        tolerance: The position error past which the answer is no.
        input_limit: The input past which the answer is no. Inputs are never clipped.
        delta: The chance that a certificate is wrong although its assumptions hold.
        bound: How the model's error is bounded.
        norm_bound: For "rkhs": a bound on the plant's norm in the kernel's Hilbert space.
        noise_bound: For "rkhs": the noise's sub-Gaussian constant.
        seed: Fixes the calibration's samples.
    """

    reference: Formulas
    _: KW_ONLY
    times: ArrayLike | None = None
    duration: float | None = None
    gain: ArrayLike | None = None
    lambda_: ArrayLike | None = None
    rate: float | Literal["continuous"] | None = None
    delay: float | None = None
    disturbance: ArrayLike | None = None
    initial_error: ArrayLike | None = None
    state_error: ArrayLike | None = None
    tolerance: ArrayLike | None = None
    input_limit: ArrayLike | None = None
    delta: float = 0.01
    bound: Literal["calibrated", "union", "rkhs"] = "calibrated"
    norm_bound: float | None = None
    noise_bound: float | None = None
    seed: int = 0


def fields(task: Task) -> dict[str, Any]:
    """The task as the native half reads it."""
    if not isinstance(task, Task):
        raise TypeError(f"expected a rhogap.Task, not {type(task).__name__}")
    given: dict[str, Any] = dict(vars(task), formulas=[], points=None)
    given.update({name: numbers(name, given[name]) for name in LISTS})
    given["seed"] = whole("seed", task.seed, 64)
    if isinstance(task.rate, str):
        if task.rate != "continuous":
            raise ValueError('rate: give a number, or "continuous"')
        given["rate"] = math.inf
    if task.times is None:
        given["formulas"] = formulas(task.reference)
    else:
        times, positions = tables(times=task.times, reference=given["reference"])
        given["points"] = (times.ravel().tolist(), positions.T.tolist())
    return given
