"""The Gaussian process, and the jobs that start from it."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments as take
from . import _native
from ._answers import Advice, Check, Export, Gaps, Prediction, Replay, Simulation, Verdict, decode
from ._arguments import Formulas, Path, Periods, Span, Texts
from ._calls import FEW, interruptible, stoppable
from ._figures import Drawing, Shown, drawn
from ._functions import Functions
from ._task import Task, fields

Strategy = Literal["variance", "rho-gap", "information", "farthest", "random"]
TimeUnit = Literal["s", "ms", "us", "ns", "min", "days"]


class Selection(NamedTuple):
    """The rows kept (best first, from 0), their model, its verdict, and the whole one's."""

    rows: NDArray[np.intp]
    model: ControlAffineGP
    verdict: Verdict
    whole: Verdict


class ControlAffineGP(Functions, Shown):
    """A model of chains of integrators whose highest derivatives are f(x) + g(x) u.

    The state lists chain after chain, each from its position up.

    Args:
        prior_f: The prior mean of f: a number or a formula in `x1..xn`, or one per chain.
        prior_g: The same for g: one for the diagonal of G, or the whole matrix.
        plain: The model of Lederer et al. (2020), with no trends, floors or refusals.
        hyperparameters: The plain model with these values, in the form that the property
            of this name has.
        kernel: How smooth f and g are.
        period: For each position, or each state, its period or None.
        seed: Fixes the search's starting points.
        urdf: A robot arm's URDF, to be the prior. Fit it to raw logs, with a position and a
            torque for each moving joint, in the file's order.
    """

    def __init__(
        self,
        prior_f: Formulas | None = None,
        prior_g: Formulas | None = None,
        plain: bool = False,
        hyperparameters: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
        *,
        kernel: Literal["se", "matern32", "matern52"] = "se",
        period: Periods = None,
        seed: int = 0,
        urdf: Path | None = None,
    ) -> None:
        given = None
        if hyperparameters is not None:
            one = isinstance(hyperparameters, Mapping)
            chains = [hyperparameters] if one else hyperparameters
            given = json.dumps(
                chains, default=lambda array: take.floats("hyperparameters", array).tolist()
            )
        self._choices = {
            "prior_f": take.formulas(prior_f),
            "prior_g": take.formulas(prior_g),
            "plain": bool(plain),
            "hyperparameters": given,
            "kernel": kernel,
            "period": take.periods(period),
            "seed": take.whole("seed", seed, 64),
            "urdf": None if urdf is None else take.readable(urdf),
        }
        self._fitted: _native.Model | None = None

    def fit(self, x: ArrayLike, u: ArrayLike, y: ArrayLike) -> ControlAffineGP:
        """Fits rows of states, inputs and each chain's highest derivative, in the order recorded.

        The names of a data frame's columns are kept, and later frames are read by them.
        Raises `RefusedError` if the rows can't support a model.
        """
        rows = tuple(take.tables(x=x, u=u, y=y))
        job = (rows, (take.column_names(x), take.column_names(u)), self._choices)
        self._fitted = stoppable(lambda stop: _native.Model.fit_rows(*job, stop))
        return self

    def fit_log(
        self,
        position: ArrayLike,
        input: ArrayLike,
        *,
        time: ArrayLike | None = None,
        time_unit: TimeUnit | None = None,
        dt: float | None = None,
        span: Span = None,
        order: int | None = None,
        cutoff: float | None = None,
        input_delay: float | None = None,
    ) -> ControlAffineGP:
        """Fits a raw log, with a column for each position and each input.

        Give the `time` of each row, or the step `dt` in seconds. Times are dates, durations,
        or numbers in `time_unit`. Without that they are taken for seconds, and checked as a
        file's are. They may have gaps and start again, so runs can be stacked. `span` is the
        part to use, as (from, to) in seconds after the first row.

        The input drives the derivative `order`: by default the second, or the third if the input
        has a lag that matters. The filter's `cutoff` in Hz and the `input_delay` in seconds are
        found from the data.
        """
        if (time is None) == (dt is None):
            raise ValueError("time: give either `time` or `dt`")
        if time_unit is not None and time_unit not in get_args(TimeUnit):
            raise ValueError(f"time_unit: expected one of {get_args(TimeUnit)}")
        elapsed = None if time is None else take.seconds("time", time)
        if elapsed is not None:
            time, time_unit = elapsed, "s"
        stamps = {} if time is None else {"time": time}
        tables = take.tables(position=position, input=input, **stamps)
        if stamps and tables[2].shape[1] != 1:
            raise ValueError(f"time: expected one column, not the shape {tables[2].shape}")
        names = [
            [stem + (str(k + 1) if table.shape[1] > 1 else "") for k in range(table.shape[1])]
            for stem, table in zip(("q", "u", "time"), tables)
        ]
        log = [pair for own, table in zip(names, tables) for pair in zip(own, table.T)]
        clock = None if time is None else "time" if time_unit is None else f"time [{time_unit}]"
        filtering = (None if order is None else take.whole("order", order), cutoff, input_delay)
        job = (log, (names[0], names[1], clock, dt), take.span(span), filtering, self._choices)
        self._fitted = stoppable(lambda stop: _native.Model.fit_log(*job, stop))
        return self._warned()

    def fit_log_files(
        self,
        paths: Path | Iterable[Path],
        *,
        position: Texts,
        input: Texts,
        time: Texts | None = None,
        dt: float | None = None,
        span: Span = None,
        order: int | None = None,
        cutoff: float | None = None,
        input_delay: float | None = None,
    ) -> ControlAffineGP:
        """`fit_log` on the named columns of text, NumPy, MAT, HDF5 or Parquet files.

        A file that has all the columns is a run, and files that each have only some are
        joined by time. A column may be a formula of columns, as for the command. `time` is
        one column, or one for the positions and one for the inputs, or one for each.
        """
        if time is not None and dt is not None:
            raise ValueError("time: give either `time` or `dt`")
        clocks = None if time is None else ",".join(take.texts(time))
        columns = (take.texts(position), take.texts(input), clocks, dt)
        filtering = (None if order is None else take.whole("order", order), cutoff, input_delay)
        job = (take.paths(paths), columns, take.span(span), filtering, self._choices)
        self._fitted = stoppable(lambda stop: _native.Model.fit_log_files(*job, stop))
        return self._warned()

    def fit_table_files(
        self, paths: Path | Iterable[Path], *, state: Texts, input: Texts, target: Texts
    ) -> ControlAffineGP:
        """`fit` on the named columns of files."""
        files, names = take.paths(paths), tuple(map(take.texts, (state, input, target)))
        self._fitted = stoppable(
            lambda stop: _native.Model.fit_table_files(files, names, self._choices, stop)
        )
        return self

    @classmethod
    def load(cls, path: Path) -> ControlAffineGP:
        """Reads a model file. Fitting the result again starts from the default arguments."""
        return cls()._with(interruptible(lambda: _native.Model.load(take.readable(path))))

    def save(self, path: Path) -> None:
        """Writes the command's model file. If that fails, any old file stays whole."""
        self._model.save(path)

    def report(self, path: Path) -> None:
        """Writes an HTML page on the model alone."""
        interruptible(lambda: self._model.report(path))

    @property
    def summary(self) -> dict[str, Any]:
        """What `rhogap fit --json` prints."""
        return decode(self._model.describe()[0])

    @property
    def hyperparameters(self) -> Any:
        """A dict with `f`, `g` and `noise_sd`, or with several chains a list of them."""
        if "unidentified" in self.summary:
            raise ValueError("an arm's model has no hyperparameters to give: see its `summary`")
        chains = [chain["hyperparameters"] for chain in self.summary["chains"]]
        return chains[0] if len(chains) == 1 else chains

    @property
    def log_marginal_likelihood(self) -> float:
        """log p(y), summed over the chains."""
        return self._model.log_marginal_likelihood()

    @property
    def rows(self) -> int:
        """How many rows the model holds."""
        return len(self._model)

    def replay(
        self, position: ArrayLike, input: ArrayLike, *, dt: float, horizon: float | None = None
    ) -> Replay:
        """Drives a raw log's model with the inputs of another log, which has a row every `dt` seconds.

        It starts from the log's state once, or again about every `horizon` seconds.
        """
        log = [list(table.T) for table in take.tables(position=position, input=input)]
        found = decode(interruptible(lambda: self._model.replay(log, dt, horizon)))
        measured, simulated = (
            np.reshape(found[key], (-1, len(found["error"]))) for key in ("measured", "simulated")
        )
        time = found["start_s"] + found["period_s"] * np.arange(len(measured), dtype=float)
        errors = (np.array(found[key]) for key in ("error", "trivial_error"))
        return Replay(time, measured, simulated, found["horizon_s"], *errors)

    def predict(self, points: ArrayLike) -> Prediction:
        """The posterior at one state, or at an array whose last axis holds the states.

        A data frame that has the model's names for its states is read by those.
        """
        model = self._model
        if type(points) not in (np.ndarray, list):
            points = take.by_name("points", points, model.names[0])
        at = take.points("points", points, model.shape[1])
        found = model.predict(at) if at.size < FEW else interruptible(lambda: model.predict(at))
        # The class's own constructor would add a tenth to the time of one point.
        return tuple.__new__(Prediction, found)

    def add(self, x: ArrayLike, u: ArrayLike, y: ArrayLike) -> None:
        """Conditions on one more row, with the hyperparameters held."""
        states, inputs = self._model.names
        x, u = take.by_name("x", x, states), take.by_name("u", u, inputs)
        self._model.add(take.numbers("x", x), take.numbers("u", u), take.numbers("y", y))

    def remove(self, row: int) -> None:
        """Forgets a row, counted from 0. Later rows move up."""
        self._model.remove(take.whole("row", row))

    def certify(self, task: Task, *, report: Path | None = None) -> Verdict:
        """Proves how closely the controller will track. The answer no is a verdict too.

        Here and in the other jobs, `report` is where to write an HTML page.
        """
        job = (self._model, fields(task), False, report)
        return Verdict(stoppable(lambda stop: _native.certify(*job, stop)))

    def tune(self, task: Task, *, report: Path | None = None) -> Verdict:
        """The verdict for the lowest gains that certify the task's tolerance.

        The task's `gain` is ignored, and its `lambda_` is kept if it has one.
        """
        job = (self._model, fields(task), True, report)
        return Verdict(stoppable(lambda stop: _native.certify(*job, stop)))

    def export(
        self,
        task: Task,
        out: Path,
        *,
        name: str = "controller",
        double: bool = False,
        fmu: bool = False,
        uncertified: bool = False,
        report: Path | None = None,
    ) -> Export:
        """Writes the law from positions as C into the folder `out`, and certifies that code.

        It computes in single precision unless `double`, and `fmu` adds a co-simulation unit.
        A task that isn't certified is written only if `uncertified`.
        """
        job = (self._model, fields(task), out, (name, double, fmu, uncertified), report)
        return Export(stoppable(lambda stop: _native.export(*job, stop)))

    def check(
        self,
        log: Path | Iterable[Path] | Mapping[str, ArrayLike],
        task: Task | None = None,
        *,
        position: Texts = (),
        input: Texts = (),
        time: str | None = None,
        dt: float | None = None,
        span: Span = None,
        report: Path | None = None,
    ) -> Check:
        """Tests whether a later log, in open or closed loop, still agrees with the model.

        The `log` is files, a data frame or a mapping. Its columns have the model's names
        unless `position` and `input` give others, and those of `fit_log` are `q` and `u`.
        If it is a log of a `task`, its error is also compared with that task's tube.
        Raises `RefusedError` if it is too short to judge.
        """
        if time is not None and dt is not None:
            raise ValueError("time: give either `time` or `dt`")
        source = (
            (None, take.numeric_columns(log)) if hasattr(log, "keys") else (take.paths(log), [])
        )
        options = {
            "position": take.texts(position),
            "input": take.texts(input),
            "time": time,
            "dt": dt,
            "span": take.span(span),
            "task": None if task is None else fields(task),
        }
        job = (self._model, source, options, report)
        return Check(stoppable(lambda stop: _native.check(*job, stop)))

    def simulate(
        self,
        task: Task,
        *,
        f: Formulas | None = None,
        g: Formulas | None = None,
        plant: Path | None = None,
        step: float | None = None,
        report: Path | None = None,
    ) -> Simulation:
        """Runs the controller on a plant, given in the form of the prior means.

        `plant` is a URDF to run on instead. With neither, an arm's model runs on its own mean.

        The task's `initial_error` and `state_error` are constant offsets, and its
        `disturbance` pushes away from the reference. `step` is the longest integration step.
        """
        given = (take.formulas(f), take.formulas(g), plant)
        job = (self._model, fields(task), given, step, report)
        return Simulation(stoppable(lambda stop: _native.simulate(*job, stop)))

    def gaps(
        self,
        task: Task,
        *,
        neighbours: int = 1,
        window: float = 0.1,
        at: float | None = None,
        axes: tuple[int, int] | None = None,
        report: Path | None = None,
    ) -> Gaps:
        """The ρ-gaps of f and g, along the reference and as maps.

        A ball must hold `neighbours` rows, and the share `window` of the rows counts. The
        maps are `at` a time, over two states that are counted from 1, as in `x1..xn`.
        """
        pair = None if axes is None else [take.whole("axes", axis) for axis in axes]
        options = (take.whole("neighbours", neighbours), window, at, pair)
        return Gaps(interruptible(lambda: _native.gaps(self._model, fields(task), options, report)))

    def arm_gaps(self, task: Task, *, report: Path | None = None) -> dict[str, Any]:
        """What `rhogap gaps --json` prints for a model with a URDF, which has no ρ-gaps."""
        return decode(interruptible(lambda: _native.arm_gaps(self._model, fields(task), report))[0])

    def advise(
        self,
        task: Task,
        *,
        rows: int | None = None,
        strategy: Strategy = "variance",
        reach: ArrayLike | None = None,
        bandwidth: float | None = None,
        report: Path | None = None,
    ) -> Advice:
        """Says what to record within the task's `input_limit`, as `rhogap advise` does.

        `reach` is how far from the reference each state may be sent, and `bandwidth` the
        dither's highest frequency in Hz.
        """
        count = None if rows is None else take.whole("rows", rows)
        options = (strategy, count, take.numbers("reach", reach), bandwidth)
        job = (self._model, fields(task), options, report)
        return Advice(stoppable(lambda stop: _native.advise(*job, stop)))

    def select(self, task: Task, rows: int, *, strategy: Strategy = "variance") -> Selection:
        """Keeps the `rows` rows that serve the task best, and certifies it on them."""
        job = (self._model, fields(task), take.whole("rows", rows), strategy)
        kept, model, verdict, whole = stoppable(lambda stop: _native.select(*job, stop))
        return Selection(np.array(kept), self._with(model), Verdict(verdict), Verdict(whole))

    @property
    def _model(self) -> _native.Model:
        if self._fitted is None:
            raise ValueError("the model has no data yet: fit it first")
        return self._fitted

    def _drawing(self) -> Drawing | None:
        return None if self._fitted is None else drawn(self._fitted.page())

    def _warned(self) -> ControlAffineGP:
        """A script never prints the summary, so doubts about a log are raised as warnings."""
        for doubt in self.summary["warnings"]:
            warnings.warn(doubt, stacklevel=3)
        return self

    def _with(self, model: _native.Model | None) -> ControlAffineGP:
        other = object.__new__(type(self))
        vars(other).update(vars(self), _fitted=model)
        return other

    def __copy__(self) -> ControlAffineGP:
        return self._with(None if self._fitted is None else self._fitted.copy())

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self), _fitted=None if self._fitted is None else self._fitted.to_json())

    def __setstate__(self, state: dict[str, Any]) -> None:
        stored = state["_fitted"]
        vars(self).update(state, _fitted=stored and _native.Model.from_json(stored))

    def __repr__(self) -> str:
        return "ControlAffineGP()" if self._fitted is None else self._fitted.describe()[1]
