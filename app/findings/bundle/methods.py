"""A methods paragraph. Each sentence is there only if it is true of this model."""

from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version

from app.findings.bundle.corpus_tables import CorpusTables
from app.models.trained import Trained
from app.tagging.assignments.source import Source
from app.text.languages import NAMES

_LDA = (
    "Blei, D. M., Ng, A. Y., & Jordan, M. I. (2003). Latent Dirichlet allocation. "
    "Journal of Machine Learning Research, 3, 993–1022."
)
_SPARSE_LDA = (
    "Chien, J.-T., & Chang, Y.-L. (2014). Bayesian sparse topic model. Journal of Signal "
    "Processing Systems, 74(3), 375–389. Published online in 2013. "
    "https://doi.org/10.1007/s11265-013-0759-x"
)
_METHODS = {"collapsed": "collapsed Gibbs sampling", "vb": "variational EM"}
_EDITS = {
    "merge": "merging topics",
    "split": "splitting a topic",
    "dissolve": "dissolving a topic",
    "remove_word": "removing a word",
    "add_word": "adding a word",
    "assign": "assigning documents",
    "add_topic": "adding a topic",
}


def methods(source: Source, corpus: CorpusTables) -> str:
    trained = source.model.trained
    sentences = [
        *_model(trained),
        *_text(trained),
        *_steering(trained),
        *_inference(trained, corpus),
    ]
    if source.corpus.n_erased:
        sentences.append(
            "Documents that have been erased from the corpus are left out, though the model may "
            "have been fitted to some of them."
        )
    references = [_LDA, _SPARSE_LDA] if _is_sparse(trained) else [_LDA]
    return "\n\n".join([" ".join(sentences), *references]) + "\n"


def _is_sparse(trained: Trained) -> bool:
    return trained.facts.settings.spike_share > 0


def _model(trained: Trained) -> Iterator[str]:
    settings, summary = trained.facts.settings, trained.facts.summary
    lda = "latent Dirichlet allocation (LDA; Blei et al., 2003)"
    if _is_sparse(trained):
        yield (
            f"Topics were estimated with the software slda, using a sparse form of {lda} adapted "
            "from Chien and Chang (2014), in which each word comes either from a topic or from a "
            f"learned background that all topics share (prior share {settings.spike_share:g})."
        )
    else:
        yield f"Topics were estimated with the software slda, using {lda}."
    # Edits only add topics at the end, and a split keeps the number of its largest part.
    n_added = sum(
        len(step.topics or ()) - 1 if step.op == "split" else step.op == "add_topic"
        for step in trained.edits.history
    )
    yield (
        f"A model of {_counted(settings.n_topics - n_added, 'topic')} was fitted by "
        f"{_METHODS[settings.method]} (seed {settings.seed}, effort {settings.effort:g}) to "
        f"{_counted(summary.n_training_documents or 0, 'distinct text')}"
        + (f", with {n:,} more held out." if (n := summary.n_held_out_documents) else ".")
    )


def _text(trained: Trained) -> Iterator[str]:
    stored, settings = trained.pipeline.stored, trained.pipeline.settings
    language = NAMES.get(settings.language or "")
    assert isinstance(settings.stop_words, list)
    n_stopped = len(settings.stop_words) + len(settings.extra_stop_words or ())
    kinds = Counter(compound.kind for compound in trained.pipeline.compounds.values())
    steps = {
        f"a list of {_counted(n_stopped, 'stop word')} was applied": n_stopped,
        "repeated boilerplate was left out": stored.boilerplate,
        "listed synonyms were counted as one": settings.synonyms,
        "words were stemmed": settings.stem,
    }
    start = "Texts were given as tokens" if stored.verbatim else "Texts were split into words"
    start += f" (language: {language})" if language else ""
    yield "; ".join([start, *(step for step, was_done in steps.items() if was_done)]) + "."
    among = " and ".join(_counted(n, kind) for kind, n in kinds.items())
    terms = _counted(len(stored.words), "term")
    yield f"The vocabulary has {terms}" + (f", including {among}." if among else ".")


def _steering(trained: Trained) -> Iterator[str]:
    settings, history = trained.facts.settings, trained.edits.history
    if settings.base_model_id:
        yield "The topics of an earlier model served as the start and as a prior."
    if settings.seed_words:
        yield f"Seed words were given for {_counted(len(settings.seed_words), 'topic')}."
    if n_labelled := trained.facts.summary.n_labelled_documents:
        yield (
            f"Fitting was partly supervised, by labels on {_counted(n_labelled, 'document')} "
            f"that define {_counted(len(set(settings.label_topics.values())), 'topic')}."
        )
    if history:
        kinds = Counter(_EDITS.get(step.op, step.op) for step in history)
        yield (
            f"The model was then corrected in {_counted(len(history), 'edit')} "
            f"({'; '.join(f'{kind}: {n:,}' for kind, n in kinds.items())}), which left "
            f"{_counted(int((~trained.parameters.emptied).sum()), 'topic')}."
        )


def _inference(trained: Trained, corpus: CorpusTables) -> Iterator[str]:
    encoder = trained.facts.summary.encoder
    if trained.parameters.main_topics is not None:
        vector = f" and its sentence embedding ({encoder.name})" if encoder else ""
        yield (
            "Each document's Dirichlet prior was shifted toward a main topic, which a logistic "
            f"regression predicts from its words{vector}."
        )
    yield (
        f"With the topics fixed, topic proportions were inferred for "
        f"{_counted(corpus.n_documents, 'document')}, using slda {version('slda')}."
    )
    if len(trained.edits.digests):
        yield "A labelled or assigned text has all of its weight in the topic that it was given."
    if corpus.n_without_topics:
        yield (
            f"The prior mean stands in for {_counted(corpus.n_without_topics, 'document')} with no "
            "word of the vocabulary."
        )


def _counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"
