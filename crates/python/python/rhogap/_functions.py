"""What a control-affine model believes of f and g as whole functions."""

from __future__ import annotations

import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments as take
from . import _native
from ._arguments import Array
from ._bands import Bounds, BoxBand
from ._calls import interruptible, stoppable


class Response(NamedTuple):
    """The posterior of f + g·u. The deviation is without the noise."""

    mean: Array
    sd: Array


class Draws(NamedTuple):
    """Joint draws of f and g. After an axis for the draws, they are shaped as their means are."""

    f: Array
    g: Array


def states(model: _native.Model, x: ArrayLike) -> Array:
    return take.points("x", take.by_name("x", x, model.names[0]), model.shape[1])


def paired(model: _native.Model, x: ArrayLike, u: ArrayLike) -> tuple[Array, Array]:
    """States and inputs, broadcast to the same axes before their last."""
    at, width = states(model, x), model.shape[2]
    inputs = take.floats("u", take.by_name("u", u, model.names[1]))
    # One input needs no axis of its own, so a grid of states may have a grid of inputs.
    if width == 1 and (inputs.shape[-1:] != (1,) or inputs.ndim < at.ndim):
        inputs = inputs[..., None]
    elif width > 1:
        inputs = take.points("u", inputs, width)
    shape = np.broadcast_shapes(at.shape[:-1], inputs.shape[:-1])
    at, inputs = (np.broadcast_to(each, (*shape, each.shape[-1])) for each in (at, inputs))
    return take.floats("x", at), take.floats("u", inputs)


def shaped(values: Array, axes: tuple[int, ...], *own: int) -> Any:
    """After the points' `axes`, a single chain or input gets none. No axes give a float."""
    return values.reshape((*axes, *(length for length in own if length > 1)))[()]


def parts(model: _native.Model, values: Array, axes: tuple[int, ...]) -> Draws:
    chains, _, inputs = model.shape
    table = values.reshape(-1, 1 + inputs)
    return Draws(shaped(table[:, 0], axes, chains), shaped(table[:, 1:], axes, chains, inputs))


class Functions:
    """The methods of `ControlAffineGP` on f and g as wholes."""

    @property
    def _model(self) -> _native.Model:
        raise NotImplementedError

    def predict_response(self, x: ArrayLike, u: ArrayLike) -> Response:
        """The posterior of each chain's highest derivative, f(x) + g(x)·u.

        The last axes hold the states and the inputs, and the others broadcast.
        """
        model = self._model
        at, inputs = paired(model, x, u)
        found = interruptible(lambda: _native.responses(model, at, inputs), at.size)
        return Response(*(shaped(each, at.shape[:-1], model.shape[0]) for each in found))

    def sample(self, x: ArrayLike, draws: int = 1, *, seed: int = 0) -> Draws:
        """Draws whole functions f and g from the posterior, and gives them at the states `x`.

        A draw is one function only within a call, so give all the states at once.
        """
        model = self._model
        at, count = states(model, x), take.whole("draws", draws)
        job = (model, at, count, take.whole("seed", seed, 64))
        found = stoppable(lambda stop: _native.draw_functions(*job, stop))
        return parts(model, found, (count, *at.shape[:-1]))

    def band(
        self, low: ArrayLike | None = None, high: ArrayLike | None = None, *, delta: float = 0.01
    ) -> ControlAffineBand:
        """Bounds on f + g·u for every input, and every state from `low` to `high`, at once.

        Each end is a number, or one for each state. By default the box is the one that the
        rows span. The bounds fail anywhere with probability at most `delta`.
        """
        return ControlAffineBand(copy.copy(self), low, high, delta)


class ControlAffineBand(BoxBand):
    """Bounds on f + g·u, on f and on g, which all hold together. Use `ControlAffineGP.band`."""

    def __init__(
        self, gp: Functions, low: ArrayLike | None, high: ArrayLike | None, delta: float
    ) -> None:
        self._gp = gp
        super().__init__(low, high, delta)

    def _source(self) -> _native.Model:
        return self._gp._model

    def __call__(self, x: ArrayLike, u: ArrayLike) -> Bounds:
        """The bounds on f(x) + g(x)·u, which are far narrower than the sum of those on each."""
        model = self._source()
        at, inputs = paired(model, x, u)
        return self._bounds(at, inputs, lambda end: shaped(end, at.shape[:-1], model.shape[0]))

    def f(self, x: ArrayLike) -> Bounds:
        """The bounds on f(x)."""
        at = states(self._source(), x)
        return self._bounds(at, None, lambda end: parts(self._source(), end, at.shape[:-1]).f)

    def g(self, x: ArrayLike) -> Bounds:
        """The bounds on g(x)."""
        at = states(self._source(), x)
        return self._bounds(at, None, lambda end: parts(self._source(), end, at.shape[:-1]).g)
