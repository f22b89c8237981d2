"""What the jobs give back. All of it pickles."""

import json
import pathlib
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arguments import Array
from ._figures import Drawing, Shown, drawn

# The command's JSON, its text, flat arrays, and its report.
Raw = tuple[str, str, list[Array], _native.Page | None]
Table = dict[str, Array]

USERS_TEXT = ("names", "columns", "files")


def decode(text: str) -> dict[str, Any]:
    """The command's JSON, with its strings for infinity as numbers."""

    def restore(value: Any) -> Any:
        if isinstance(value, dict):
            return {k: v if k in USERS_TEXT else restore(v) for k, v in value.items()}
        if isinstance(value, list):
            return [restore(entry) for entry in value]
        return float(value) if value in ("inf", "-inf") else value

    summary: dict[str, Any] = restore(json.loads(text))
    return summary


class Replay(NamedTuple):
    """A model that is driven by a log's inputs, beside the log's positions.

    `measured` and `simulated` have a row for each `time`, and a column for each chain. `error` is
    each chain's root mean square error: over a free run, or else at the ends of the horizons.
    `trivial_error` is the same for the mean position, or for the position at each horizon's start.
    """

    time: Array
    measured: Array
    simulated: Array
    horizon: float | None
    error: Array
    trivial_error: Array


class Prediction(NamedTuple):
    """The posterior of f and g, without the noise.

    Each field has the points' shape without its last axis, so one point gives floats.
    Several chains add an axis for the chain. Several inputs add an axis to the fields on
    g, and two to `cov_gg`.
    """

    mean_f: Array
    mean_g: Array
    sd_f: Array
    sd_g: Array
    cov_fg: Array
    cov_gg: Array


class Answer(Shown):
    """It prints as the command's text, and `summary` is the command's JSON.

    A notebook shows its report, which is drawn on first use. A pickle keeps only a drawn one.
    """

    _page: _native.Page | None = None
    _drawn: Drawing | None = None

    def __init__(self, raw: Raw) -> None:
        self.summary = decode(raw[0])
        self._text, self._page = raw[1], raw[3]

    def _drawing(self) -> Drawing | None:
        if (page := self._page) is not None:
            self._drawn, self._page = drawn(page), None
        return self._drawn

    def __getstate__(self) -> dict[str, Any]:
        return dict(vars(self), _page=None)

    def __repr__(self) -> str:
        return self._text

    def _tables(self, raw: Raw) -> list[Table]:
        headed = zip(self.summary.pop("tables"), raw[2])
        return [dict(zip(head, flat.reshape(-1, len(head)).T)) for head, flat in headed]


class Errors(Answer):
    """The sizes that a verdict bounds, and that a run reaches.

    Attributes:
        reason: Why the answer is no, and what would help. None if it is yes.
        error: |x − x_d|, for each state.
        filtered_error: |r|, for each chain.
        max_input: |u|, for each input.
    """

    def __init__(self, raw: Raw) -> None:
        super().__init__(raw)
        self.reason: str | None = self.summary["reason"]
        self.error: Array = np.array(self.summary["error"], float)
        self.filtered_error: Array = np.array(self.summary["filtered_error"], float)
        self.max_input: Array = np.array(self.summary["max_input"], float)

    def __bool__(self) -> bool:
        return self.reason is None


class Forecast(NamedTuple):
    """What the controller did on plants drawn from the model. It certifies nothing.

    Attributes:
        runs: How many runs there were.
        median_error: For each state, the median of the runs' largest errors.
        error: For each state, the largest error of any run.
        diverged: The share of the runs that lost the reference.
        saturated: The share of the runs in which an input reached its limit.
    """

    runs: int
    median_error: list[float]
    error: list[float]
    diverged: float
    saturated: float


class Verdict(Errors):
    """Whether a task is certified. It is true if so. Unproven bounds are infinite.

    Attributes:
        certified: Whether bounds were proven, and are within the task's limits.
        gain: Each chain's gain, as given or as tuned.
        lambda_: Each chain's λ, likewise.
        observer: The rate of each chain's observer, or None for the law on the full state.
        forecast: What the loop did in simulation, or None if the reference is undefined.
        assumptions: What the bounds rest on.
        tube: The bound on each state's error, with a row for each slice of time.
        tube_times: The slices' edges, so one more than the rows. Both are empty if
            nothing was proven.
    """

    def __init__(self, raw: Raw) -> None:
        super().__init__(raw)
        self.certified: bool = self.summary["certified"]
        self.gain: Array = np.array(self.summary["gain"], float)
        self.lambda_: Array = np.array(self.summary["lambda"], float)
        self.assumptions: list[str] = self.summary["assumptions"]
        observer, forecast = self.summary["observer"], self.summary["forecast"]
        self.observer: Array | None = None if observer is None else np.array(observer, float)
        self.forecast: Forecast | None = None if forecast is None else Forecast(**forecast)
        edges, errors = raw[2] or (np.empty(0), np.empty(0))
        self.tube: Array = errors.reshape(-1, len(self.error))
        self.tube_times: Array = edges


class Export(Verdict):
    """The verdict on a controller's exported code.

    Attributes:
        files: The header, the source and any FMU. Empty if nothing was written.
    """

    def __init__(self, raw: Raw) -> None:
        super().__init__(raw)
        self.files = [pathlib.Path(name) for name in self.summary["files"]]


class Simulation(Errors):
    """A run of the closed loop. It is false if it diverged or passed a limit.

    Attributes:
        times: A few thousand instants. The largest errors cover every step.
        states: x, with a row for each instant.
        errors: x − x_d, likewise.
        inputs: u, likewise.
    """

    def __init__(self, raw: Raw) -> None:
        super().__init__(raw)
        self.times, states, errors, inputs = raw[2]
        self.states: Array = states.reshape(-1, len(self.error))
        self.errors: Array = errors.reshape(-1, len(self.error))
        self.inputs: Array = inputs.reshape(-1, len(self.max_input))


class Check(Answer):
    """Whether a later log agrees with the model. It is true if so.

    Attributes:
        reason: When and where the log first disagrees, or None.
        times: For each row that was judged, the seconds since its run began.
        residuals: The highest derivative less the model's, with a column for each chain.
    """

    def __init__(self, raw: Raw) -> None:
        super().__init__(raw)
        self.reason: str | None = self.summary["reason"]
        self.times: Array = raw[2][0]
        self.residuals: Array = np.column_stack(raw[2][1:])

    def __bool__(self) -> bool:
        return self.reason is None


class Gaps(Answer):
    """Where a task lacks data.

    Attributes:
        times: Instants along the reference.
        rho: The ρ-gap at each, for `f` and `g`, or with several chains `f_I` and `g_I_J`.
        maps: The columns that `rhogap gaps --out` writes.
    """

    def __init__(self, raw: Raw) -> None:
        super().__init__(raw)
        self.times: Array = np.array(self.summary["times_s"], float)
        functions = self.summary["functions"]
        self.rho: Table = {each["name"]: np.array(each["rho"], float) for each in functions}
        [self.maps] = self._tables(raw)


class Advice(Answer):
    """What to record. `summary["expected"]` forecasts the bounds that it would give.

    Attributes:
        reason: Why even these rows aren't expected to certify the task, or None.
        states: The states to visit, a row each, best first.
        inputs: The inputs to apply there.
        sweep: The columns that `rhogap advise --sweep` writes: a run that passes the rows.
            None if there is no such run, or if it has over a million samples.
    """

    def __init__(self, raw: Raw) -> None:
        super().__init__(raw)
        self.reason: str | None = self.summary["reason"]
        self.states: Array = np.array([row["state"] for row in self.summary["rows"]])
        self.inputs: Array = np.array([row["input"] for row in self.summary["rows"]])
        self.sweep: Table | None = next(iter(self._tables(raw)), None)
