"""Lyapunov density models, which keep a controller where its data is.

The energy of a state and an action is E = −log P, for the data's density P. The LDM G
(Kang et al. 2022) is the highest energy that the best future actions ever meet. A learned
LDM takes those of a backup policy.
"""

from ._exact import Axis, GridLDM, Mixture, Plot, solve
from ._filter import Filtered, SafetyFilter
from ._learned import LearnedLDM, Scores, Training
from ._planner import Decision, Ensemble, Planner

__all__ = [
    "Axis",
    "Decision",
    "Ensemble",
    "Filtered",
    "GridLDM",
    "LearnedLDM",
    "Mixture",
    "Planner",
    "Plot",
    "SafetyFilter",
    "Scores",
    "Training",
    "solve",
]
