"""Exact LDMs: of a finite system, and of a continuous one on a grid."""

from __future__ import annotations

import json
import pathlib
from collections.abc import Callable, Iterable
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _arguments as take
from .. import _native
from .._arguments import Array, Formulas, Path
from .._calls import interruptible
from .._figures import Drawing, Shown, drawn
from ._filter import SafetyFilter, is_single, pairs


def solve(energy: ArrayLike, successor: ArrayLike, *, discount: float = 1.0) -> Array:
    """The maximal LDM of a finite system: G(s, a) = max{E(s, a), γ min_a′ G(s′, a′)}.

    Both arrays have a row per state and a column per action. A successor of −1 leaves the
    grid. A third axis of `successor` lists several, of which the worst counts.
    """
    energies, following = take.floats("energy", energy), np.asarray(successor)
    if energies.ndim != 2 or following.ndim > 3 or following.shape[:2] != energies.shape:
        raise ValueError(
            "energy and successor must both be [states, actions], "
            f"not {energies.shape} and {following.shape}"
        )
    if following.dtype not in (np.int32, np.int64):
        exact = take.floats("successor", successor)
        if not np.all((exact == np.round(exact)) & (np.abs(exact) < 2**31)):
            raise ValueError("successor: expected the numbers of states, or -1")
        following = exact.astype(np.int32)
    branches = following.shape[2] if following.ndim == 3 else 1
    job = (energies, np.require(following, requirements=["C", "A"]), branches, discount)
    return interruptible(lambda: _native.solve_graph(*job), energies.size).reshape(energies.shape)


class Axis(NamedTuple):
    """The range of a state or an action, in `number` cells.

    On a "periodic" axis, `hi` is `lo` again. An action may have single "levels" in place
    of cells.
    """

    lo: float
    hi: float
    number: int
    kind: Literal["cells", "periodic", "levels"] = "cells"


class Mixture:
    """A density of Gaussians over pairs, each of which is a state followed by an action."""

    def __init__(self, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike) -> None:
        """Each argument has an entry per Gaussian."""
        shares, centres = take.tables(weights=weights, means=means)
        spreads, self._width = take.floats("covariances", covariances), centres.shape[1]
        if shares.shape[1] != 1 or spreads.shape != (*centres.shape, self._width):
            raise ValueError("give each Gaussian a weight, a mean and a square covariance")
        parts = zip(shares.ravel().tolist(), centres.tolist(), spreads)
        self._json = json.dumps(
            [{"weight": w, "mean": m, "covariance": c.ravel().tolist()} for w, m, c in parts],
            allow_nan=False,
        )
        # Refuses a bad covariance now, and not at first use.
        self.energy(centres)

    @classmethod
    def fit(cls, pairs: ArrayLike, components: int = 16, *, seed: int = 0) -> Mixture:
        """Fits rows of pairs by expectation-maximisation."""
        rows = take.table("pairs", pairs)
        job = (rows, take.whole("components", components), take.whole("seed", seed, 64))
        mixture = object.__new__(cls)
        mixture._json = interruptible(lambda: _native.fit_mixture(*job))
        mixture._width = rows.shape[1]
        return mixture

    def energy(self, pairs: ArrayLike) -> Array:
        """−log P, for an array whose last axis holds the pairs."""
        at = take.points("pairs", pairs, self._width)
        energies = interruptible(lambda: _native.mixture_energies(self._json, at), at.size)
        return energies.reshape(at.shape[:-1])


Energy = Mixture | ArrayLike | Callable[[Array, Array], ArrayLike]
GridFields = tuple[list[tuple[float, float, int, str]], ...]

# A callable is given about this many cells at a time.
CELLS_PER_CALL = 1 << 18


def described(energy: Energy, grid: GridFields, lipschitz: ArrayLike | None) -> dict[str, Any]:
    """An energy as the native half takes it."""
    constants = take.numbers("lipschitz", lipschitz)
    if callable(energy) != bool(constants):
        raise ValueError(
            "lipschitz: give it for a callable energy, and for no other. Values at the cells' "
            "centres don't bound the energy between them without it"
        )
    if isinstance(energy, Mixture):
        return {"mixture": energy._json}
    if isinstance(energy, str):
        return {"formula": energy}
    centres = [np.array(axis) for axis in _native.cell_centres(grid)]
    table, states = np.empty([len(axis) for axis in centres]), len(grid[0])
    if callable(energy):
        for start in range(0, table.size, CELLS_PER_CALL):
            cells = np.arange(start, min(start + CELLS_PER_CALL, table.size))
            places = zip(centres, np.unravel_index(cells, table.shape))
            rows = np.column_stack([axis[place] for axis, place in places])
            values = take.floats("density", energy(rows[:, :states], rows[:, states:]))
            if values.size != len(cells):
                raise ValueError(f"density: expected a value for each row, not {values.shape}")
            table.flat[cells] = values.ravel()
    else:
        values = take.floats("density", energy)
        if values.shape not in (table.shape, table.shape[:states]):
            raise ValueError(
                f"density: expected the shape {table.shape} or {table.shape[:states]}, "
                f"not {values.shape}"
            )
        table[...] = values.reshape(values.shape + (1,) * (table.ndim - values.ndim))
    return {"table": table, "lipschitz": constants}


class Plot(str):
    """The text of an SVG file. A notebook shows it as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)


class GridLDM(Shown):
    """An LDM whose guarantee holds for a continuous system, at its sampling instants.

    If G(s, a) ≤ c, then E(s, a) ≤ c, and every successor has an action with G ≤ c.

    Args:
        states: An axis for each state. Leaving the grid counts as leaving the data.
        actions: An axis for each action.
        density: The energy. It may be a `Mixture`, or a formula like `step`'s. It may be an array
            with an axis for each state, and perhaps for each action, in which each value is the
            highest energy in its cell. Or it is a callable, which takes rows of states and rows of
            actions, and is called at the cells' centres.
        step: Each next state, as a formula in `x1`, `x2`, …: the states, then the actions.
        threshold: The energy c at which the solution is to be tightest.
        disturbance: The most that one step adds to each state.
        depth: How often cells at the edge of the admitted set may be halved.
        lipschitz: For a callable, the most that it changes over a unit of distance, or over a unit
            along each axis. The guarantee rests on it.
    """

    # A file doesn't keep it.
    _threshold: float | None = None

    def __init__(
        self,
        states: Iterable[Axis],
        actions: Iterable[Axis],
        density: Energy,
        step: Formulas,
        *,
        threshold: float,
        disturbance: ArrayLike = 0.0,
        depth: int = 2,
        lipschitz: ArrayLike | None = None,
    ) -> None:
        grid: GridFields = tuple(
            [(a.lo, a.hi, take.whole("number", a.number), a.kind) for a in axes]
            for axes in (states, actions)
        )
        system = (
            grid,
            described(density, grid, lipschitz),
            take.formulas(step),
            take.numbers("disturbance", disturbance),
        )
        self._solved = interruptible(
            lambda: _native.GridLdm(*system, threshold, take.whole("depth", depth))
        )
        self._threshold = threshold

    @classmethod
    def load(cls, path: Path) -> GridLDM:
        """Reads what `save`, or the `ldm` crate, wrote."""
        ldm = object.__new__(cls)
        ldm._solved = interruptible(lambda: _native.GridLdm.load(path))
        return ldm

    def save(self, path: Path) -> None:
        """Writes the solution. If that fails, any old file stays whole."""
        self._solved.save(path)

    def value(self, state: ArrayLike, action: ArrayLike | None = None) -> Any:
        """G at a pair or, with no action, the least G in a state. Off the grid it is ∞.

        One pair gives a float. In a batch the last axes hold the states and the actions, and the
        others broadcast.
        """
        (states, actions), at = self._solved.shape, take.floats("state", state)
        if action is None:
            rows, single = take.points("state", at, states), is_single(at, states)
        else:
            taken = take.floats("action", action)
            rows = pairs(at, taken, (states, actions))
            single = is_single(at, states) and is_single(taken, actions)
        values = interruptible(lambda: self._solved.values(rows, action is not None), rows.size)
        return values.item() if single else values.reshape(rows.shape[:-1])

    def plot(
        self, threshold: float, axes: tuple[int, int] = (0, 1), at: ArrayLike | None = None
    ) -> Plot:
        """G over a plane, with the edge of the set that the `threshold` admits.

        The `axes` count the states and then the actions, from 0. If both are states, G is that of
        the best action. The other coordinates are those of `at`, a state followed by an action, or
        else the middle of the grid.
        """
        plane = [take.whole("axes", axis) for axis in axes]
        rest = None if at is None else take.numbers("at", at)
        return Plot(interruptible(lambda: self._solved.plot(threshold, plane, rest)))

    def admitted_volume(self, threshold: float) -> float:
        """The volume of the states that have an action with G within the `threshold`."""
        return self._solved.admitted_volume(threshold)

    def filter(self, threshold: float) -> SafetyFilter:
        """A filter that takes the nearest action with G within the `threshold`.

        After any step that isn't a fallback, no later step is one.
        """
        self._solved.check(threshold)
        return SafetyFilter(self, threshold)

    def _drawing(self) -> Drawing:
        return drawn(self._solved.page(self._threshold))

    def __getstate__(self) -> bytes:
        with TemporaryDirectory() as folder:
            self.save(path := pathlib.Path(folder, "ldm"))
            return path.read_bytes()

    def __setstate__(self, state: bytes) -> None:
        with TemporaryDirectory() as folder:
            (path := pathlib.Path(folder, "ldm")).write_bytes(state)
            self._solved = _native.GridLdm.load(path)
