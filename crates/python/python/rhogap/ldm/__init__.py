"""Lyapunov density models, which keep a controller where its data is.

The energy of a state and an action is E = −log P, for the data's density P. The LDM G
(Kang et al. 2022) is the highest energy that the best future actions ever meet.
"""

from ._exact import Axis, GridLDM, Mixture, solve
from ._filter import Filtered, SafetyFilter
from ._learned import LearnedLDM, Scores, Training

__all__ = [
    "Axis",
    "Filtered",
    "GridLDM",
    "LearnedLDM",
    "Mixture",
    "SafetyFilter",
    "Scores",
    "Training",
    "solve",
]
