"""A training's settings, from its request, its corpus and any base model."""

from app.codebook.label_column import FIELD, LabelColumn, NoLabels, read_label_column
from app.core.context import Context
from app.core.storage.columns import JsonObject
from app.corpora.tables import Corpus
from app.encoders.choice import check_allowed
from app.models.schemas import ModelRequest
from app.models.steering.layout import lay_out
from app.models.store import ServedModel, serve
from app.text.learn.settings import lists_in_force

_INHERITED = {"method", "spike_share", "embedding"}


def resolve_settings(context: Context, request: ModelRequest, corpus: Corpus) -> JsonObject:
    """It may read every row of the corpus, so call it outside a transaction."""
    values = request.model_dump(mode="json", exclude={"corpus_id", "name"})
    base = None if request.base_model_id is None else serve(context, request.base_model_id)
    if base is not None:
        inherited = base.trained.facts.settings
        values |= inherited.model_dump(include=_INHERITED - request.model_fields_set)
        values["base_model_id"] = base.id
    # Bad lists are refused now, and not by the job.
    lists_in_force(request.preprocessing, base.trained.pipeline.settings if base else None)
    if base is None or values["embedding"] != inherited.embedding:
        check_allowed(context.settings, values["embedding"])
    column = _label_column(context, request, corpus, base)
    if column and len(column.labels) > context.settings.max_topics:
        what = f"The number of labels, {len(column.labels):,},"
        raise context.settings.exceeded("max_topics", what, field=FIELD)
    return values | lay_out(request, column, base)


def _label_column(
    context: Context, request: ModelRequest, corpus: Corpus, base: ServedModel | None
) -> LabelColumn | None:
    name = request.label_column
    if base is not None and FIELD not in request.model_fields_set:
        name = base.trained.facts.settings.label_column
    try:
        return None if name is None else read_label_column(context.db, corpus, corpus.version, name)
    except NoLabels:
        if request.label_column is not None:
            raise
        return None  # new rows need no labels: the base has learned from the old ones
