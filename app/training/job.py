"""The training job: from a corpus to a published model with a topic on every document."""

from dataclasses import replace
from functools import partial

import numpy as np

from app.analysis.quotes import read_samples
from app.analysis.subjects.drift import with_drift
from app.codebook.naming.names import name_topics
from app.codebook.themes.grouping import with_themes
from app.core.notices import Notice, notice
from app.core.storage.database import find
from app.encoders.store import load_encoder
from app.jobs.queue import Attempt
from app.models import store
from app.models.analyzer import Analyzer
from app.models.edits import Edits
from app.models.erasing.contents import Contents
from app.models.fit import FitCalibration
from app.models.schemas import ModelSummary
from app.models.tables import Model
from app.models.trained import Facts, Trained
from app.tagging.assigning import tag_corpus
from app.tagging.assignments import save_assignments
from app.training.anchoring import passage_arguments
from app.training.coding import CodedTexts, rarest_labels, taught_topics
from app.training.dataset import Dataset, prepare
from app.training.facts import model_metrics, topic_facts
from app.training.fitting import JobCheckpoints, fit
from app.training.labels import LabelledTexts, label_agreement, label_column_of, read_taught
from app.training.publishing import Publisher
from app.training.samples import Sampler
from app.training.scope import learn_scope
from app.training.sharpness import learn_sharpness
from app.training.steering import Seeds, base_parameters, first_codebook, keep_edits
from app.training.tone.learning import learn_tone
from app.training.topic_count import settings_to_train
from slda_engine.service import Predictor

_NO_FIT = notice(
    "no_fit",
    "The corpus is too small for the model to tell when a new text fits none of its topics.",
)
_NO_CHOICE = notice(
    "words_only",
    "The model was trained on words only. One topic, or one document, needs no encoder.",
)


def run(attempt: Attempt) -> None:
    context = attempt.context
    with context.db.read() as session:
        model = find(session, Model, attempt.job.resource_id)
    assert model.corpus_id is not None and model.corpus_version is not None
    corpus = model.corpus_id, model.corpus_version
    publisher, settings = Publisher(attempt, model), settings_to_train(attempt, model)
    base = store.serve(context, settings.base_model_id) if settings.base_model_id else None

    column = label_column_of(context, *corpus, settings)
    dataset = prepare(
        attempt,
        *corpus,
        settings,
        base=base.trained if base else None,
        keep_words=[word for seed in settings.seed_words for word in seed.words],
        labels=rarest_labels(column) if column else None,
    )
    seeds, agreement = Seeds(settings, dataset.pipeline), None
    taught: CodedTexts | LabelledTexts | None = None
    pace = replace(dataset.pace, is_taught=bool(settings.label_topics or settings.seed_words))
    if dataset.tags_several and len(taught_topics(settings, dataset, base)):
        report = pace.stage(attempt, "teach", "learning the codes")
        taught = CodedTexts(context, dataset, column, settings, base, report)
    elif settings.label_topics or column:
        taught = read_taught(context, dataset, column, settings, base)
    edits = taught.edits if taught else Edits()
    tone = learn_tone(context, model.corpus_id, dataset)
    estimator = fit(
        context.settings,
        dataset,
        settings.n_topics,
        settings,
        pace.stage(attempt, "fit", "training"),
        taught.examples if taught else None,
        seed_words=seeds.word_ids(),
        base=base_parameters(base, dataset) if base else None,
        checkpoints=JobCheckpoints(attempt, publisher.check),
        **({} if taught else passage_arguments(context, dataset, tone)),
    )
    parameters = replace(estimator.parameters_, tags_several=dataset.tags_several)
    if isinstance(taught, CodedTexts):
        parameters, agreement = taught.with_tagger(parameters), taught.agreement()
    if dataset.encoded and not parameters.n_dimensions:
        dataset = replace(dataset, encoded=None, warnings=[*dataset.warnings, _NO_CHOICE])
        tone = None
    if column and isinstance(taught, LabelledTexts):
        pace.stage(attempt, "check", "checking the labels")
        agreement = label_agreement(taught, settings, base, context.settings.job_threads)

    report = pace.stage(attempt, "tag", "assigning topics")
    if base:
        parameters, edits = keep_edits(context, base.trained, corpus, dataset, parameters, edits)
    predictor = Predictor(parameters, context.settings.backend)
    calibration = FitCalibration.learn(predictor, dataset.held_out)
    get_encoder = partial(load_encoder, context, dataset.encoder) if dataset.encoder else None
    analyzer = Analyzer(
        dataset.pipeline, predictor, calibration, get_encoder, dataset.encoder, edits, tone=tone
    )
    analyzer = replace(analyzer, scope=learn_scope(context, analyzer, *corpus, dataset))
    if isinstance(taught, LabelledTexts) and agreement:
        sharpness = learn_sharpness(predictor, taught.examples, agreement)
        analyzer = replace(analyzer, sharpness=sharpness)
    tagged = tag_corpus(context, analyzer, *corpus, report, most_alone=0)

    pace.stage(attempt, "save", "saving")
    word_counts = np.asarray(dataset.counts.sum(axis=0, dtype=np.float64))
    given = seeds.held(parameters.beta, dataset, tagged.assignments) | settings.labelled_topics()
    sampler = Sampler(context, model.corpus_id, dataset)
    if dataset.tags_several:
        samples = sampler.by_topic(parameters)
    else:
        samples = read_samples(context.db, model.corpus_id, tagged.assignments, settings.n_topics)
    names = name_topics(
        dataset.pipeline,
        parameters.beta,
        dataset.counts,
        samples,
        given=[given.get(topic) for topic in range(settings.n_topics)],
        inherited=[label.name for label in base.codebook] if base else (),
        meanings=sampler.meanings(parameters),
    )
    base_beta = base.trained.parameters.beta if base else None
    topics = topic_facts(parameters.beta, dataset, tagged, names, base_beta)
    codebook = first_codebook(names, given, settings, dataset, base)
    n_placed = len(base.codebook) if base and any(e.theme for e in base.codebook) else 0
    sizes = np.bincount(tagged.assignments.tags.topics, minlength=len(codebook))
    codebook = with_themes(
        codebook, range(n_placed, len(codebook)), parameters, dataset.pipeline, sizes, get_encoder
    )
    embedding = dataset.encoder.name if dataset.encoder else None
    used = {
        "preprocessing": dataset.pipeline.settings,
        "embedding": embedding,
        "tags_per_row": dataset.tags_per_row,
    }
    facts = Facts(
        settings=settings.model_copy(update=used),
        summary=_summary(
            dataset,
            calibration,
            taught,
            edits,
            [*seeds.warnings, *map(Notice.of, estimator.warning_details_)],
        ),
        metrics=model_metrics(estimator, analyzer, dataset, tagged, topics, agreement),
        topics=topics,
        fit=calibration,
        sharpness=analyzer.sharpness,
        tone=tone,
        n_form_letters=len(estimator.letter_topics_),
        was_dominated=estimator.was_dominated_,
    )
    trained = Trained(parameters, dataset.pipeline, word_counts, facts, edits, scope=analyzer.scope)
    if base:
        trained = with_drift(context, trained, model.corpus_id, tagged.assignments, base.id)
    trained.validate()
    save_assignments(attempt.write, model.id, tagged.assignments)
    # The labels were listed when the training was asked for, and their rows may have gone since.
    labels = settings.label_topics.keys() - {code.name for code in settings.codebook}
    is_stale = column is not None and not labels <= {*column.labels}
    publisher.publish(Contents(None, trained, codebook), base, is_stale=is_stale)


def _summary(
    dataset: Dataset,
    calibration: FitCalibration | None,
    taught: CodedTexts | LabelledTexts | None,
    edits: Edits,
    warnings: list[Notice],
) -> ModelSummary:
    if calibration is None:
        warnings = [*warnings, _NO_FIT]
    return ModelSummary(
        n_documents=dataset.n_documents,
        n_training_documents=len(dataset.training_index.rows),
        n_held_out_documents=dataset.held_out.bags.n_documents,
        n_labelled_documents=(taught and taught.n_rows) or None,
        vocabulary_size=len(dataset.pipeline.words),
        encoder=dataset.encoder,
        boilerplate=dataset.pipeline.boilerplate,
        warnings=[*dataset.warnings, *(taught.warnings if taught else ()), *warnings],
        n_edits=len(edits.history),
    )
