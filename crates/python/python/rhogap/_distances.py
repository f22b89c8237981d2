"""Fill distances."""

import math
from collections.abc import Iterable

from numpy.typing import ArrayLike

from . import _arguments as take
from . import _native
from ._arguments import Array, Periods
from ._calls import interruptible


def fill_distance(
    points: ArrayLike,
    queries: ArrayLike,
    m: int = 1,
    *,
    scales: ArrayLike = 1.0,
    period: Periods = None,
) -> Array:
    """The distance from each query to its `m`-th nearest point, or ∞ if there are fewer.

    The last axis of `queries` holds the coordinates, and the answer has the other axes.
    Each coordinate is measured in units of its entry in `scales`, and wraps around if it
    has an entry other than None in `period`.
    """
    rows = take.table("points", points)
    at = take.points("queries", queries, rows.shape[1])
    job = (rows, at, take.whole("m", m), metric(rows.shape[1], scales, period))
    found = interruptible(lambda: _native.fill_distances(*job), rows.size + at.size)
    return found.reshape(at.shape[:-1])


def fill_distance_on_grid(
    points: ArrayLike,
    axes: Iterable[ArrayLike],
    m: int = 1,
    *,
    scales: ArrayLike = 1.0,
    period: Periods = None,
) -> Array:
    """`fill_distance` at every combination of the coordinates in `axes`, and sooner."""
    rows = take.table("points", points)
    nodes = [take.numbers("axes", axis) for axis in axes]
    shape = [len(axis) for axis in nodes]
    job = (rows, nodes, take.whole("m", m), metric(rows.shape[1], scales, period))
    size = rows.size + math.prod(shape)
    return interruptible(lambda: _native.fill_distances_on_grid(*job), size).reshape(shape)


def metric(
    width: int, scales: ArrayLike, period: Periods
) -> tuple[list[float], list[float | None]]:
    units, periods = take.numbers("scales", scales), take.periods(period)
    if len(units) not in (1, width):
        raise ValueError(f"scales: give one, or one for each of the {width} coordinates")
    if len(periods) not in (0, width):
        raise ValueError(f"period: give one, or None, for each of the {width} coordinates")
    return units * width if len(units) == 1 else units, periods
