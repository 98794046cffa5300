"""Topic mixes, word labels and predictions for documents, under a trained model."""

from slda_engine.lda.inference.predictor import Predictor, WordLabels, warm_up
from slda_engine.lda.inference.tables import Posterior

__all__ = ["Posterior", "Predictor", "WordLabels", "warm_up"]
