"""LDMs learned from transitions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _arguments as take
from .. import _native
from .._answers import Answer, Raw
from .._arguments import Array, Path, Periods, Texts
from .._calls import interruptible, stoppable
from ._filter import SafetyFilter


@dataclass(frozen=True, kw_only=True)
class Training:
    """How an LDM is learned, as the flags of `rhogap ldm fit`.

    Attributes:
        components: The most Gaussians to try in the density.
        width: The units in each of the network's two hidden layers.
        steps: The steps of training.
        lookahead: Targets follow the recorded episode for this many steps. More admits less.
        discount: Below 1, later steps count for less. Noisy systems need that.
        level: The level at which the fit is checked on held-out rows.
        seed: Fixes every random choice.
    """

    components: int = 64
    width: int = 64
    steps: int = 8000
    lookahead: int = 1
    discount: float = 1.0
    level: float = 0.9
    seed: int = 0


def plan(training: Training | None, report: Path | None) -> dict[str, Any]:
    given: dict[str, Any] = dict(vars(training or Training()), report=report)
    for name in ("components", "width", "steps", "lookahead"):
        take.whole(name, given[name])
    take.whole("seed", given["seed"], 64)
    return given


class Scores(NamedTuple):
    """For each pair, E, G, and whether G is within the level's threshold."""

    energy: Array
    ldm: Array
    admitted: NDArray[np.bool_]


class LearnedLDM:
    """An estimate of the LDM, which guarantees nothing. Use `fit`, `fit_files` or `load`.

    A `level` is the share of the data that the density alone would admit. The same
    threshold is applied to G.

    Attributes:
        check: The fit's figures on held-out rows. A file doesn't keep them.
    """

    # The columns of the data frames that were fitted.
    _names: tuple[list[str] | None, list[str] | None] = (None, None)

    def __init__(self, solved: _native.LearnedLdm, check: Raw | None = None) -> None:
        self._solved = solved
        self.check = None if check is None else Answer(check)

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
        """
        flags = {"failed": failed, "finished": finished, "truncated": truncated}
        names = take.column_names(state), take.column_names(action)
        states = take.table("state", state)
        states, actions, following, *ends = take.tables(
            state=states,
            action=action,
            next_state=take.by_name("next_state", next_state, names[0]),
            **{name: np.zeros(len(states)) if f is None else f for name, f in flags.items()},
        )
        if following.shape != states.shape:
            raise ValueError(f"next_state: expected the shape {states.shape}")
        endings = take.floats("endings", np.hstack(ends))
        if endings.shape[1] != len(flags) or np.isnan(endings).any():
            raise ValueError("failed, finished and truncated take one flag for each row")
        job = ((states, actions, following), endings, plan(training, report))
        fitted = cls(*stoppable(lambda stop: _native.LearnedLdm.fit(*job, stop)))
        fitted._names = names
        return fitted

    @classmethod
    def fit_files(
        cls,
        paths: Path | Iterable[Path],
        *,
        action: Texts,
        state: Texts = (),
        next_state: Texts = (),
        episode: str | None = None,
        terminal: str | None = None,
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

        Name either the `state` or, to estimate velocities too, the `position`.
        """
        columns = {
            "states": take.texts(state),
            "positions": take.texts(position),
            "actions": take.texts(action),
            "next": take.texts(next_state),
            "episode": episode,
            "terminal": terminal,
            "time": time,
            "dt": dt,
            "period": take.periods(period),
        }
        filtering = (take.whole("order", order), cutoff, input_delay)
        job = (take.paths(paths), columns, filtering, plan(training, report))
        return cls(*stoppable(lambda stop: _native.LearnedLdm.fit_files(*job, stop)))

    @classmethod
    def load(cls, path: Path) -> LearnedLDM:
        """Reads the command's LDM file."""
        return cls(_native.LearnedLdm.load(take.readable(path)))

    def save(self, path: Path) -> None:
        """Writes the command's LDM file. If that fails, any old file stays whole."""
        self._solved.save(path)

    def threshold(self, level: float = 0.9) -> float:
        """The highest G that is admitted."""
        return self._solved.threshold(level)

    def score(self, state: ArrayLike, action: ArrayLike, level: float = 0.9) -> Scores:
        """Scores pairs. The last axes hold the states and actions, and the others broadcast."""
        states, actions = self._solved.shape
        state = take.by_name("state", state, self._names[0])
        action = take.by_name("action", action, self._names[1])
        parts = take.points("state", state, states), take.points("action", action, actions)
        shape, other = parts[0].shape[:-1], parts[1].shape[:-1]
        if shape != other:
            shape = np.broadcast_shapes(shape, other)
        pairs = np.empty((*shape, states + actions))
        pairs[..., :states], pairs[..., states:] = parts
        energy, ldm, admitted = interruptible(lambda: self._solved.score(pairs, level), pairs.size)
        return Scores(energy.reshape(shape), ldm.reshape(shape), admitted.reshape(shape))

    def score_file(self, path: Path, level: float = 0.9) -> Scores:
        """Scores each row of a file that has the columns that were fitted."""
        return Scores(*interruptible(lambda: self._solved.score_file(path, level)))

    def filter(self, level: float = 0.9) -> SafetyFilter:
        """A filter that moves an action towards the one with the lowest G, until it is admitted."""
        self.threshold(level)
        return SafetyFilter(self, level)

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self), _solved=self._solved.to_json())

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _solved=_native.LearnedLdm.from_json(state["_solved"]))
