"""The engine's face for the service: all that `app` may import besides the public names.

It is not public. It changes with the service, in the same commit.
"""

from slda_engine import metrics
from slda_engine.bags import Bags
from slda_engine.checkpoints import CheckpointMismatch, State
from slda_engine.duplicates import RowIndex, merge_equal_rows
from slda_engine.editing import operations as editing
from slda_engine.inference import Posterior, Predictor, warm_up
from slda_engine.jit import kernel, on_backend
from slda_engine.parameters import Backend, Corrections, MainTopics, Parameters

__all__ = [
    "Backend",
    "Bags",
    "CheckpointMismatch",
    "Corrections",
    "MainTopics",
    "Parameters",
    "Posterior",
    "Predictor",
    "RowIndex",
    "State",
    "editing",
    "kernel",
    "merge_equal_rows",
    "metrics",
    "on_backend",
    "warm_up",
]
