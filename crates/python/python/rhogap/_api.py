"""The package's public names."""

from . import ldm
from ._answers import Advice, Check, Export, Forecast, Gaps, Prediction, Replay, Simulation, Verdict
from ._bands import Bounds
from ._control import Controller, Flags, OnlineController, Status, Update
from ._distances import fill_distance, fill_distance_on_grid
from ._figures import Panel, Series
from ._functions import ControlAffineBand, Draws, Response
from ._model import ControlAffineGP, Selection
from ._native import VERSION as __version__
from ._native import RefusedError
from ._regressor import Band, GaussianProcessRegressor
from ._task import Task

__all__ = [
    "Advice",
    "Band",
    "Bounds",
    "Check",
    "ControlAffineBand",
    "ControlAffineGP",
    "Controller",
    "Draws",
    "Export",
    "Flags",
    "Forecast",
    "Gaps",
    "GaussianProcessRegressor",
    "OnlineController",
    "Panel",
    "Prediction",
    "RefusedError",
    "Replay",
    "Response",
    "Selection",
    "Series",
    "Simulation",
    "Status",
    "Task",
    "Update",
    "Verdict",
    "__version__",
    "fill_distance",
    "fill_distance_on_grid",
    "ldm",
]
