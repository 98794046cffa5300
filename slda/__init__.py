"""A model's file in any Python process, with no server or database.

>>> import slda
>>> model = slda.load("tickets.slda")
>>> model.infer(["I was charged twice"])[0].status
'ok'
"""

from slda._model import Model, load
from slda_client import SldaError

__all__ = ["Model", "SldaError", "load"]
