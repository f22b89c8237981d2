"""The control law, on a fixed model or on one that it learns."""

import copy
import enum
from typing import Any, Literal, NamedTuple

from numpy.typing import ArrayLike

from . import _native
from ._arguments import Array, floats, numbers, whole
from ._model import ControlAffineGP
from ._task import Task, fields


class Flags(enum.IntFlag):
    """What was wrong at one step. The bits are those that exported C returns.

    Attributes:
        OUTSIDE_TUBE: A position is outside the certified tube. Stop the machine.
        OUTSIDE_DATA: The state is outside the data. Stop, unless the task extrapolates.
        AT_LIMIT: An input was clipped, which a certified task never needs. Stop if it lasts.
        TASK_OVER: Nothing is certified any more. Stop, or hand over.
        NOT_FINITE: A position wasn't finite, or the law had no finite value. Stop.
    """

    OUTSIDE_TUBE = 1
    OUTSIDE_DATA = 2
    AT_LIMIT = 4
    TASK_OVER = 8
    NOT_FINITE = 16


class Controller:
    """The feedback-linearising law that `certify` speaks of, on the model as it is now.

    For a raw log's model it works from positions: call `step` once a sample. Otherwise, or if
    the task has a `state_error` or continuous control, it works on the full state: call the
    controller itself. A copy, or a pickle, starts again from t = 0.

    The law from positions is certified when it is made, so that its monitor has a tube to watch.
    """

    def __init__(self, model: ControlAffineGP, task: Task) -> None:
        self._made_from = (copy.copy(model), task)
        self._law = _native.Controller(model._model, fields(task))

    def __call__(self, t: float, x: ArrayLike) -> Array:
        """The inputs for the state `x`, at `t` seconds into the task."""
        return self._law.input(t, floats("x", x))

    def step(self, positions: ArrayLike) -> Array:
        """The inputs to send now, within the task's limits. The first call is at t = 0.

        What the monitor found is in `flags`. Where that is `NOT_FINITE`, or the reference's
        points have ended in motion, this raises `ValueError`.
        """
        return self._law.step(floats("positions", positions))

    def monitored_step(self, positions: ArrayLike) -> tuple[Array, Flags]:
        """`step` with its flags. Whatever is measured, it gives finite inputs within the limits."""
        inputs, flags = self._law.monitored_step(floats("positions", positions))
        return inputs, Flags(flags)

    @property
    def flags(self) -> Flags:
        """What the monitor found at the last step."""
        return Flags(self._law.flags())

    @property
    def certified(self) -> bool:
        """Whether the monitor watches a certified tube. If not, `OUTSIDE_TUBE` is never raised."""
        return self._law.is_certified()

    def reset(self) -> None:
        """Starts the task again, so that the next `step` is at t = 0."""
        self._law.reset()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._made_from


class Update(NamedTuple):
    """What became of a measurement, and the `reason` if it was rejected."""

    outcome: Literal["kept", "redundant", "rejected"]
    reason: str | None


class Status(NamedTuple):
    """An online controller, as of its last step.

    Attributes:
        need: A "row" to narrow the band, a "check" of the model, a larger "budget" of rows,
            or "nothing".
        guarantee: Whether the band is proven. "contradicted" means that the plant has
            changed, a sensor has failed, or the prior is wrong.
        bands: Each chain's band on f + g u.
        allowances: Each chain's widest band that its tolerance allows.
        rows: How many each chain holds.
        measured: How many measurements were offered.
        rejected: How many of those were rejected.
    """

    need: Literal["nothing", "budget", "check", "row"]
    guarantee: Literal["holds", "unproven", "contradicted"]
    bands: list[float]
    allowances: list[float]
    rows: list[int]
    measured: int
    rejected: int


class OnlineController:
    """A controller that asks for a measurement when its band is too wide for the tolerance.

    It learns on its own copy of the model, with the hyperparameters held.

    Args:
        model: Where it starts. It may have no rows, but its g must have the plant's signs.
        task: The reference, gains, `tolerance` and `disturbance` (by default 0). With the
            `bound` "rkhs", the band is proven.
        horizon: The seconds of reference ahead that rows are valued on, such as its period.
        budget: The most rows that each chain holds.
        deviations: The width of the band, unless it is the proven one.
    """

    def __init__(
        self,
        model: ControlAffineGP,
        task: Task,
        *,
        horizon: float,
        budget: int = 200,
        deviations: float = 3.0,
    ) -> None:
        options = {"horizon": horizon, "budget": whole("budget", budget), "deviations": deviations}
        self._law = _native.OnlineController(model._model, fields(task), options)

    def __call__(self, t: float, x: ArrayLike) -> Array:
        """The inputs for the state `x`, at `t` seconds into the task."""
        return self._law.input(t, floats("x", x))

    @property
    def wants_measurement(self) -> bool:
        """Whether to measure now, and pass that to `learn`."""
        return self._law.wants_measurement()

    def learn(self, x: ArrayLike, u: ArrayLike, y: ArrayLike) -> Update:
        """Takes each chain's highest derivative `y`, measured at `x` with `u` acting."""
        return Update(*self._law.learn(numbers("x", x), numbers("u", u), numbers("y", y)))

    def forget(self) -> None:
        """Drops every row and starts again from the prior, as after a change of the plant."""
        self._law.forget()

    @property
    def status(self) -> Status:
        """What it needs, what it can promise, and what it holds."""
        return Status(*self._law.status())
