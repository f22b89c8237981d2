"""The package's public names."""

from . import ldm
from ._answers import Advice, Check, Export, Forecast, Gaps, Prediction, Replay, Simulation, Verdict
from ._control import Controller, Flags, OnlineController, Status, Update
from ._distances import fill_distance, fill_distance_on_grid
from ._model import ControlAffineGP, Selection
from ._native import VERSION as __version__
from ._native import RefusedError
from ._task import Task

__all__ = [
    "Advice",
    "Check",
    "ControlAffineGP",
    "Controller",
    "Export",
    "Flags",
    "Forecast",
    "Gaps",
    "OnlineController",
    "Prediction",
    "RefusedError",
    "Replay",
    "Selection",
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
