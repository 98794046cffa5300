"""How well `fit` tells a category that was left out of training from the others."""

import random

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from app.models.fit import LOW_FIT, FitCalibration
from app.text.learn.learning import learn_pipeline
from app.text.options import Preprocessing
from benchmarks.context import Context
from benchmarks.dataset import read_rows
from benchmarks.report import Figures, Report, Target, table
from slda_engine import SparseLDA
from slda_engine.lda.inference import Predictor

PAGE = "fit.md"
N_TOPICS = 20
MAX_DOCUMENTS = 8000
MAX_CATEGORIES = 5
WANTED_AUC = 0.85


def measure(context: Context) -> Figures:
    runs = []
    for corpus in context.preferred("agnews", "bbc", "20ng"):
        labels = {row["text"]: str(row.get("label", "")) for row in read_rows(context.path(corpus))}
        texts = random.Random(0).sample(list(labels), min(len(labels), MAX_DOCUMENTS))
        categories = sorted({labels[text] for text in texts})
        if len(categories) < 2:
            continue
        for category in categories[:: max(len(categories) // MAX_CATEGORIES, 1)][:MAX_CATEGORIES]:
            native = [text for text in texts if labels[text] != category]
            foreign = [text for text in texts if labels[text] == category]
            figures = _separate(native, foreign, context.n_threads)
            runs.append({"corpus": corpus, "category": category, **figures})
    return {"runs": runs}


def _separate(native: list[str], foreign: list[str], n_threads: int) -> Figures:
    step = len(native) // 20
    held_out, unseen, training = native[:step], native[step : 5 * step], native[5 * step :]
    pipeline, counts, _ = learn_pipeline(lambda: training, Preprocessing())
    predictor = Predictor(SparseLDA(N_TOPICS, n_threads=n_threads).fit(counts).parameters_)
    calibration = FitCalibration.learn(predictor, pipeline.count(held_out))
    if calibration is None:
        raise ValueError(f"{len(native)} documents are too few to calibrate fit on.")
    counted = pipeline.count(unseen + foreign)
    scored = counted.n_known > 0
    scores = calibration.scores(predictor, counted, predictor.infer(counted.bags))[scored]
    is_native: NDArray[np.bool_] = np.flatnonzero(scored) < len(unseen)
    known_share = counted.n_known[scored] / counted.n_tokens[scored]
    return {
        "auc": float(roc_auc_score(is_native, scores)),
        "known_share_auc": float(roc_auc_score(is_native, known_share)),
        "native_low": float((scores[is_native] < LOW_FIT).mean()),
        "foreign_low": float((scores[~is_native] < LOW_FIT).mean()),
    }


def report(figures: Figures) -> Report:
    runs = figures["runs"]
    header = ["corpus", "left out", "AUC", "AUC of known words alone", "`low`: left out", "others"]
    rows = [
        [
            run["corpus"],
            run["category"],
            f"{run['auc']:.2f}",
            f"{run['known_share_auc']:.2f}",
            f"{run['foreign_low']:.0%}",
            f"{run['native_low']:.1%}",
        ]
        for run in runs
    ]
    method = (
        f"One category is left out of at most {MAX_DOCUMENTS:,} documents. Of the rest, 75% train "
        f"a model of {N_TOPICS} topics, 5% calibrate it, and 20% are scored beside that category. "
        "To rerun: `python -m benchmarks fit --corpora FOLDER`."
    )
    targets = [
        Target(
            "`fit` on agnews without Sports",
            f"AUC of at least {WANTED_AUC}",
            f"{run['auc']:.2f}",
            run["auc"] >= WANTED_AUC,
        )
        for run in runs
        if (run["corpus"], run["category"]) == ("agnews", "Sports")
    ]
    return Report(f"{method}\n\n{table(header, rows)}", targets)
