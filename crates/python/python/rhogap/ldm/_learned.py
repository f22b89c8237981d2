"""LDMs learned from transitions."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _arguments as take
from .. import _native
from .._answers import Answer, Raw
from .._arguments import Array, Path, Periods, Texts
from .._calls import interruptible, stoppable
from .._figures import Drawing, Shown
from ._filter import SafetyFilter, pairs


@dataclass(frozen=True, kw_only=True)
class Training:
    """How an LDM is learned, as the flags of `rhogap ldm fit`.

    Attributes:
        components: The most Gaussians to try in the density.
        width: The most units in each of a network's two hidden layers.
        steps: The steps of fitted iteration. Other networks get a quarter to a half as many.
        lookahead: Its targets follow the recorded episode for this many steps. More admits less.
        discount: Below 1, later steps count for less in it.
        level: The level to use. With None, the closed-loop check chooses it.
        method: The backup whose rollouts give G, or "iteration". With None, the check chooses it.
        seed: Fixes every random choice.
    """

    components: int = 32
    width: int = 64
    steps: int = 8000
    lookahead: int = 1
    discount: float = 1.0
    level: float | None = None
    method: Literal["linear", "cloned", "learned", "iteration"] | None = None
    seed: int = 0


def plan(training: Training | None, report: Path | None) -> dict[str, Any]:
    given: dict[str, Any] = dict(vars(training or Training()), report=report)
    for name in ("components", "width", "steps", "lookahead"):
        take.whole(name, given[name])
    take.whole("seed", given["seed"], 64)
    return given


def recorded(
    state: ArrayLike,
    action: ArrayLike,
    next_state: ArrayLike,
    failed: ArrayLike | None,
    finished: ArrayLike | None,
    truncated: ArrayLike | None,
) -> tuple[Array, Array, Array, Array]:
    """Tables of the states, the actions, the next states and the three flags."""
    flags = {"failed": failed, "finished": finished, "truncated": truncated}
    states = take.table("state", state)
    states, actions, following, *ends = take.tables(
        state=states,
        action=action,
        next_state=take.by_name("next_state", next_state, take.column_names(state)),
        **{name: np.zeros(len(states)) if f is None else f for name, f in flags.items()},
    )
    if following.shape != states.shape:
        raise ValueError(f"next_state: expected the shape {states.shape}")
    endings = take.floats("endings", np.hstack(ends))
    if endings.shape[1] != len(flags) or np.isnan(endings).any():
        raise ValueError("failed, finished and truncated take one flag for each row")
    return states, actions, following, endings


class Scores(NamedTuple):
    """For each pair, E, G, and whether G is within the level's threshold."""

    energy: Array
    ldm: Array
    admitted: NDArray[np.bool_]


class LearnedLDM(Shown):
    """An estimate of the LDM, which guarantees nothing. Use `fit`, `fit_files` or `load`.

    A `level` is the share of the safe data that the density alone would admit. The same
    threshold is applied to G. Where none is given, it is the one that the fit chose.

    Attributes:
        check: What the closed-loop check found, and the figures on held-out rows. After `load` it
            is None, though `filter` still knows which levels failed.
    """

    # The columns of the data frames that were fitted.
    _names: tuple[list[str] | None, list[str] | None] = (None, None)

    def __init__(self, solved: _native.LearnedLdm, check: Raw | None = None) -> None:
        self._solved = solved
        self.check = None if check is None else Answer(check)

    def _drawing(self) -> Drawing | None:
        return None if self.check is None else self.check._drawing()

    def _warn(self) -> LearnedLDM:
        summary = self.check.summary if self.check else {}
        for doubt in filter(None, [summary.get("reason"), *summary.get("warnings", [])]):
            warnings.warn(doubt, stacklevel=3)
        return self

    @classmethod
    def fit(
        cls,
        state: ArrayLike,
        action: ArrayLike,
        next_state: ArrayLike,
        *,
        failed: ArrayLike | None = None,
        finished: ArrayLike | None = None,
        truncated: ArrayLike | None = None,
        training: Training | None = None,
        report: Path | None = None,
    ) -> LearnedLDM:
        """Learns from a row per step, in the order recorded.

        The flags mark the last step of each episode: it `failed`, as by a fall, or
        `finished` the job, as by a landing, or the recording was `truncated` there.
        If the filter is expected to fail, this warns, and `filter` refuses.
        """
        job = (
            recorded(state, action, next_state, failed, finished, truncated),
            plan(training, report),
        )
        fitted = cls(*stoppable(lambda stop: _native.LearnedLdm.fit(*job, stop)))._warn()
        fitted._names = take.column_names(state), take.column_names(action)
        return fitted

    @classmethod
    def fit_files(
        cls,
        paths: Path | Iterable[Path],
        *,
        action: Texts = (),
        state: Texts = (),
        next_state: Texts = (),
        episode: str | None = None,
        terminal: str | None = None,
        finished: str | None = None,
        truncated: str | None = None,
        time: str | None = None,
        position: Texts = (),
        dt: float | None = None,
        order: int = 2,
        period: Periods = None,
        cutoff: float | None = None,
        input_delay: float | None = None,
        training: Training | None = None,
        report: Path | None = None,
    ) -> LearnedLDM:
        """Learns from the named columns of logs, as `rhogap ldm fit` does.

        Name either the `state` or, to estimate velocities too, the `position`. A matrix may be
        named whole. A Minari dataset's folder, or a file of D4RL's, needs no names.
        """
        columns = {
            "states": take.texts(state),
            "positions": take.texts(position),
            "actions": take.texts(action),
            "next": take.texts(next_state),
            "episode": episode,
            "terminal": terminal,
            "finished": finished,
            "truncated": truncated,
            "time": time,
            "dt": dt,
            "period": take.periods(period),
        }
        filtering = (take.whole("order", order), cutoff, input_delay)
        job = (take.paths(paths), columns, filtering, plan(training, report))
        return cls(*stoppable(lambda stop: _native.LearnedLdm.fit_files(*job, stop)))._warn()

    @classmethod
    def load(cls, path: Path) -> LearnedLDM:
        """Reads the command's LDM file."""
        return cls(_native.LearnedLdm.load(take.readable(path)))

    def save(self, path: Path) -> None:
        """Writes the command's LDM file. If that fails, any old file stays whole."""
        self._solved.save(path)

    @property
    def level(self) -> float:
        """The level that the fit chose or was given. For a file of 0.3 or earlier it is 0.9."""
        return self._solved.level

    def threshold(self, level: float | None = None) -> float:
        """The highest G that is admitted."""
        return self._solved.threshold(self._at(level))

    def score(self, state: ArrayLike, action: ArrayLike, level: float | None = None) -> Scores:
        """Scores pairs. The last axes hold the states and actions, and the others broadcast."""
        state = take.by_name("state", state, self._names[0])
        rows = pairs(state, take.by_name("action", action, self._names[1]), self._solved.shape)
        scores = interruptible(lambda: self._solved.score(rows, self._at(level)), rows.size)
        (energy, ldm, admitted), shape = scores, rows.shape[:-1]
        return Scores(energy.reshape(shape), ldm.reshape(shape), admitted.reshape(shape))

    def score_file(self, path: Path, level: float | None = None) -> Scores:
        """Scores each row of a file that has the columns that were fitted."""
        return Scores(*interruptible(lambda: self._solved.score_file(path, self._at(level))))

    def filter(self, level: float | None = None, *, force: bool = False) -> SafetyFilter:
        """A filter that replaces an action which isn't admitted by the backup policy's.

        If the closed-loop check expects it to fail, this raises `RefusedError`, unless `force`d.
        """
        self.threshold(level)
        if not force:
            self._solved.check(self._at(level))
        return SafetyFilter(self, self._at(level))

    def backup(self, state: ArrayLike) -> Array:
        """The action that the filter falls back on. The last axis holds the states."""
        return self._actions(state, cloned=False)

    def cloned_policy(self, state: ArrayLike) -> Array:
        """The clone of the policy that made the safe data. The last axis holds the states."""
        return self._actions(state, cloned=True)

    def _actions(self, state: ArrayLike, cloned: bool) -> Array:
        states, actions = self._solved.shape
        at = take.points("state", take.by_name("state", state, self._names[0]), states)
        taken = interruptible(lambda: self._solved.actions(at, cloned), at.size)
        return taken.reshape(*at.shape[:-1], actions)

    def _at(self, level: float | None) -> float:
        return self.level if level is None else level

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self), _solved=self._solved.to_json())

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _solved=_native.LearnedLdm.from_json(state["_solved"]))
