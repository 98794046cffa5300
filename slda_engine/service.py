"""The engine's face for the service: all that `app` may import besides the public names.

It is not public. It changes with the service, in the same commit.
"""

from slda_engine import metrics
from slda_engine.bags import Bags
from slda_engine.checkpoints import State
from slda_engine.inference import Posterior, Predictor, warm_up
from slda_engine.jit import kernel
from slda_engine.parameters import Backend, Parameters
from slda_engine.threads import available_cores

__all__ = [
    "Backend",
    "Bags",
    "Parameters",
    "Posterior",
    "Predictor",
    "State",
    "available_cores",
    "kernel",
    "metrics",
    "warm_up",
]
