"""Makes a model of one label a row no surer of its tags than its hidden labels allow."""

import numpy as np
from scipy.optimize import brentq

from app.models.analyzer import tempered
from app.models.schemas import LabelAgreement
from app.training.labels import Examples
from slda_engine.service import Bags, Predictor

_ROWS, _ENOUGH_ROWS, _ENOUGH_CHECKED = 2000, 50, 20
_LEAST = 0.2


def learn_sharpness(predictor: Predictor, examples: Examples, checked: LabelAgreement) -> float:
    """The power of the mix at which the mean tag is as likely as a hidden label was to be found.

    That share is taken less its standard error, since too sure a tag does the more harm.
    """
    if checked.agreement is None or checked.n_checked < _ENOUGH_CHECKED:
        return 1.0
    wanted = checked.agreement
    wanted -= (wanted * (1 - wanted) / checked.n_checked) ** 0.5
    rows = np.flatnonzero(examples.facts.labels < 0)
    if len(rows) < _ENOUGH_ROWS:
        rows = np.arange(examples.counts.shape[0])
    rows = rows[:: 1 + len(rows) // _ROWS]
    vectors = examples.facts.vectors[rows, : predictor.parameters.n_dimensions]
    mixes = predictor.infer(Bags.from_matrix(examples.counts[rows]), 1, vectors).theta

    def excess(power: float) -> float:
        return float(tempered(mixes, power).max(axis=1).mean() - wanted)

    if excess(1.0) <= 0:
        return 1.0
    return _LEAST if excess(_LEAST) >= 0 else round(float(brentq(excess, _LEAST, 1.0)), 3)
