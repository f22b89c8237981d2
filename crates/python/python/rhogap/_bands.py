"""Bounds that hold on a whole box at once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments as take
from . import _native
from ._arguments import Array
from ._calls import interruptible


class Bounds(NamedTuple):
    """The least and the greatest value that the true function may have at each point."""

    lower: Array
    upper: Array


class BoxBand:
    """A band keeps its model as it was when the band was made. A point outside the box is refused.

    Attributes:
        low: The box's lower end along each axis.
        high: Its upper end.
        delta: The most chance that the band fails anywhere on the box, for any output.
        multiplier: For each output, about how many posterior deviations the band is to each side.
        assumptions: What that rests on.
    """

    def __init__(self, low: ArrayLike | None, high: ArrayLike | None, delta: float) -> None:
        self._region = (take.numbers("low", low), take.numbers("high", high), delta)
        self._make()
        figures, self.assumptions = self._band.describe()
        self.low, self.high, self.multiplier = (np.array(each, float) for each in figures)
        self.delta = delta

    def _source(self) -> _native.Model | _native.Regressor:
        raise NotImplementedError

    def _make(self) -> None:
        self._band = interruptible(lambda: _native.Band(self._source(), *self._region))

    def _bounds(self, x: Array, u: Array | None, shaped: Callable[[Array], Any]) -> Bounds:
        return Bounds(*map(shaped, interruptible(lambda: self._band.bounds(x, u), x.size)))

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self), _band=None)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._make()

    def __repr__(self) -> str:
        box = " × ".join(f"[{low:g}, {high:g}]" for low, high in zip(self.low, self.high))
        return "\n- ".join([f"A band on {box}, which assumes:", *self.assumptions])
