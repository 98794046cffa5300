"""Carries a base model's edits into its retraining."""

from dataclasses import replace
from functools import partial

from app.core.context import Context
from app.editing.inputs import texts_of, with_assigned_rows
from app.editing.sample import read_sample
from app.encoders.store import load_encoder
from app.models.analyzer import Analyzer
from app.models.edits import Edits
from app.models.trained import Trained
from app.training.dataset import Dataset
from slda_engine.service import Parameters, Predictor, editing


def keep_edits(
    context: Context,
    base: Trained,
    corpus: tuple[str, int],
    dataset: Dataset,
    parameters: Parameters,
    labelled: Edits,
) -> tuple[Parameters, Edits]:
    """`labelled` has the texts with a label, over which an edit prevails."""
    if base.parameters.corrections is None:
        return parameters, labelled
    by_hand, backend = base.edits.only(~base.edits.is_label), context.settings.backend
    get_encoder = partial(load_encoder, context, dataset.encoder) if dataset.encoder else None
    predictor = Predictor(parameters, backend)
    reader = Analyzer(dataset.pipeline, predictor, None, get_encoder, dataset.encoder)
    sample = read_sample(context, reader, corpus, lambda _: None)
    parts = with_assigned_rows(context, reader, sample, by_hand)
    _, texts, assigned = texts_of(parts, sample, by_hand)

    n_old_words = base.parameters.n_words
    kept = editing.keep_edits(
        editing.widened(base.parameters, parameters.n_words),
        parameters,
        texts,
        assigned,
        backend,
        same_vectors=base.facts.summary.encoder == dataset.encoder,
        retired_words=dataset.pipeline.stored.retired_words(),
        new_holders=lambda word: [n for n in dataset.pipeline.holders(word) if n >= n_old_words],
    )
    edits = replace(labelled.assigning(by_hand.digests, by_hand.topics), history=by_hand.history)
    return kept.parameters, edits.following(kept.parts.owners, kept.parameters.emptied)
