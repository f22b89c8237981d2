"""A tracking task."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from dataclasses import fields as declared_fields
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Formulas, floats, formulas, numbers, tables, whole

Limits = ArrayLike | str | Sequence[float | str]


def _list(name: str, values: Any) -> list[float]:
    listed = numbers(name, values)
    if not all(map(math.isfinite, listed)):
        raise ValueError(f"{name}: it must be finite")
    return listed


def _number(name: str, value: Any) -> float | None:
    if value is not None and floats(name, value).size != 1:
        raise ValueError(f"{name}: give one number")
    return None if value is None else _list(name, value)[0]


def _rate(name: str, value: Any) -> float | str | None:
    if isinstance(value, str) and value != "continuous":
        raise ValueError(f'{name}: give a number, or "continuous"')
    return "inf" if value in ("continuous", math.inf) else _number(name, value)


def _limits(name: str, values: Any) -> list[Any]:
    if isinstance(values, str):
        return list(values.split(","))
    if np.ndim(values) > 1:
        raise ValueError(f'{name}: give one size, or one text such as "0:10", for each input')
    entries: list[Any] = [] if values is None else list(np.asarray(values, dtype=object).ravel())
    return [entry if isinstance(entry, str) else _number(name, entry) for entry in entries]


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name}: give True or False")
    return bool(value)


def _by(read: Callable[[str, Any], Any]) -> dict[str, Any]:
    """A field's metadata: the function that turns its name and value into JSON."""
    return {"read": read}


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
        observer: The rate of the observer's repeated pole. By default three times the gain.
        rate: The controller's rate in Hz, or "continuous". By default a raw log's.
        delay: Seconds from measuring to acting, without the hold. By default the log's.
        disturbance: The most that acts on the highest derivative besides f + g u. By
            default what the held-out residuals show.
        sensor_error: The half-width of each measured position's error. By default the log's.
        state_error: For each state, the half-width of the error in what is fed back. Giving
            it chooses the law on the full state.
        initial_error: For each state, the half-width of the start around the reference.
        rigid_below: The frequency in Hz under which the machine has no resonance. By default
            what the log rules out.
        extrapolate: Whether to trust the prior where the reference leaves the data.
        tolerance: The position error past which the answer is no.
        input_limit: The inputs past which the answer is no: a size, or text such as "0:10".
        delta: The chance that a certificate is wrong although its assumptions hold.
        bound: How the model's error is bounded.
        norm_bound: For "rkhs": a bound on the plant's norm in the kernel's Hilbert space.
        noise_bound: For "rkhs": the noise's sub-Gaussian constant.
        seed: Fixes the samples of the calibration and of the forecast.
    """

    reference: Formulas
    _: KW_ONLY
    times: ArrayLike | None = None
    duration: float | None = field(default=None, metadata=_by(_number))
    gain: ArrayLike | None = field(default=None, metadata=_by(_list))
    lambda_: ArrayLike | None = field(default=None, metadata=_by(_list))
    observer: ArrayLike | None = field(default=None, metadata=_by(_list))
    rate: float | Literal["continuous"] | None = field(default=None, metadata=_by(_rate))
    delay: float | None = field(default=None, metadata=_by(_number))
    disturbance: ArrayLike | None = field(default=None, metadata=_by(_list))
    sensor_error: ArrayLike | None = field(default=None, metadata=_by(_list))
    state_error: ArrayLike | None = field(default=None, metadata=_by(_list))
    initial_error: ArrayLike | None = field(default=None, metadata=_by(_list))
    rigid_below: float | None = field(default=None, metadata=_by(_number))
    extrapolate: bool = field(default=False, metadata=_by(_flag))
    tolerance: ArrayLike | None = field(default=None, metadata=_by(_list))
    input_limit: Limits | None = field(default=None, metadata=_by(_limits))
    delta: float = field(default=0.01, metadata=_by(_number))
    bound: Literal["calibrated", "union", "rkhs"] = field(
        default="calibrated", metadata=_by(lambda _, name: name)
    )
    norm_bound: float | None = field(default=None, metadata=_by(_number))
    noise_bound: float | None = field(default=None, metadata=_by(_number))
    seed: int = field(default=0, metadata=_by(lambda name, value: whole(name, value, 64)))


def fields(task: Task) -> str:
    """The task as the JSON that the native half reads."""
    if not isinstance(task, Task):
        raise TypeError(f"expected a rhogap.Task, not {type(task).__name__}")
    given: dict[str, Any] = {
        option.name.rstrip("_"): option.metadata["read"](option.name, getattr(task, option.name))
        for option in declared_fields(task)
        if option.metadata
    }
    if task.times is None:
        given["reference"] = {"formulas": formulas(task.reference)}
    else:
        times, positions = tables(times=task.times, reference=vars(task)["reference"])
        columns = [_list("reference", column) for column in positions.T]
        given["reference"] = {"points": {"times": _list("times", times), "positions": columns}}
    return json.dumps(given)
