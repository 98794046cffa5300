"""The methods paragraph of the report and the bundle.

Each sentence is there only if the model's own record shows that it is true. A model has main
topics if its topics came from the graph of alike texts, whichever release trained it.
"""

from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version

from app.exports.report.wording import counted
from app.models.trained import Trained
from app.tagging.tagging import Tagging
from app.text.language.languages import NAMES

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
_GRAPH_TEXTS, _GRAPH_TEXTS_PER_TOPIC = 10_000, 10  # the size of the engine's sample
_EDITS = {
    "merge": "merging topics",
    "split": "splitting a topic",
    "dissolve": "dissolving a topic",
    "remove_word": "removing a word",
    "add_word": "adding a word",
    "assign": "assigning documents",
    "tag": "adding a tag to documents",
    "untag": "removing a tag from documents",
    "set_sentiment": "setting a tag's tone",
    "add_topic": "adding a topic",
}


def methods_paragraph(tagging: Tagging) -> str:
    trained = tagging.model.trained
    has_graph = trained.parameters.main_topics is not None
    sentences = [
        _opening(trained),
        *_text(trained),
        *_letters(trained),
        *(_from_graph(trained) if has_graph else _from_words(trained)),
        *_steering(trained),
        *_edits(trained),
        *_inference(tagging),
    ]
    return " ".join(sentences)


def references(trained: Trained) -> list[str]:
    return [_LDA, _SPARSE_LDA] if trained.facts.settings.spike_share > 0 else [_LDA]


def _opening(trained: Trained) -> str:
    settings, summary = trained.facts.settings, trained.facts.summary
    texts = f" to {counted(n, 'distinct text')}" if (n := summary.n_training_documents) else ""
    return (
        f"A model of {counted(_n_fitted(trained), 'topic')} was fitted with the software slda "
        f"(seed {settings.seed}, effort {settings.effort:g}){texts}"
        + (f", with {n:,} more held out." if (n := summary.n_held_out_documents) else ".")
    )


def _n_fitted(trained: Trained) -> int:
    """The topics that the training gave, before any edit."""
    if not trained.edits.history:
        return int((~trained.parameters.emptied).sum())
    # Edits only add topics at the end, and a split keeps the number of its largest part.
    n_added = sum(
        len(step.topics or ()) - 1 if step.op == "split" else step.op == "add_topic"
        for step in trained.edits.history
    )
    return trained.facts.settings.n_topics - n_added


def _text(trained: Trained) -> Iterator[str]:
    stored, settings = trained.pipeline.stored, trained.pipeline.settings
    language = NAMES.get(settings.language or "")
    assert isinstance(settings.stop_words, list)
    n_stopped = len(settings.stop_words) + len(settings.extra_stop_words or ())
    kinds = Counter(compound.kind for compound in trained.pipeline.compounds.values())
    steps = {
        f"a list of {counted(n_stopped, 'stop word')} was applied": n_stopped,
        "repeated boilerplate was left out": stored.boilerplate,
        "any masks that stand for names were ignored": stored.version >= 3,
        "any speakers' labels and originals of translated reviews were ignored": (
            stored.version >= 3 and settings.strip_boilerplate
        ),
        "listed synonyms were counted as one": settings.synonyms,
        "words were stemmed": settings.stem,
    }
    start = "Texts were given as tokens" if stored.verbatim else "Texts were split into words"
    start += f" (language: {language})" if language else ""
    yield "; ".join([start, *(step for step, was_done in steps.items() if was_done)]) + "."
    among = " and ".join(counted(n, kind) for kind, n in kinds.items())
    terms = counted(len(stored.words), "term")
    yield f"The vocabulary has {terms}" + (f", including {among}." if among else ".")


def _letters(trained: Trained) -> Iterator[str]:
    if n_letters := trained.facts.n_form_letters:
        yield (
            f"The near-copies of {counted(n_letters, 'form letter')} were set aside, and each "
            "letter became a topic of the words that its copies share. The other topics were "
            "fitted to the other texts."
        )


def _from_words(trained: Trained) -> Iterator[str]:
    method = _METHODS[trained.facts.settings.method]
    yield f"Topics were estimated from the word counts by {method}, in {_lda(trained)}."


def _from_graph(trained: Trained) -> Iterator[str]:
    settings, summary = trained.facts.settings, trained.facts.summary
    encoder, n_topics = summary.encoder, _n_fitted(trained)
    alike = f"sentence embeddings ({encoder.name}) and words" if encoder else "weighted words"
    own = "words and embedding" if encoder else "words"
    size = max(_GRAPH_TEXTS, _GRAPH_TEXTS_PER_TOPIC * n_topics)
    is_sampled = (summary.n_training_documents or 0) > size
    linked = f"of {size:,} sampled texts" if is_sampled else "text"
    if is_cut := trained.parameters.tags_several:
        linked, is_sampled = f"of up to {size:,} passages of the texts", False
    yield (
        f"The topics come from a graph that links each {linked} to its nearest neighbours, by the "
        f"cosine similarity of their {alike}."
    )
    n_taught = len(set(settings.label_topics.values()))
    if trained.facts.was_dominated:
        yield (
            "Since one subject held most of the texts, the graph was cut into small pieces, and "
            "the most alike were merged until a group was left for each topic. Each text's group "
            f"was refined by its {own} and by its neighbours' groups."
        )
    elif n_taught < n_topics or settings.base_model_id or settings.seed_words:
        yield (
            "The graph was cut into a group for each topic by k-means on low-dimensional views of "
            f"it, and each text's group was refined by its {own} and by its neighbours' groups."
        )
    if n_taught and is_cut:
        yield (
            f"A codebook defines {counted(n_taught, 'topic')}. Each is tagged by a logistic "
            f"regression on the passages' {own}, which was learned from its name and from "
            f"{counted(summary.n_labelled_documents or 0, 'coded document')}."
        )
    elif n_taught:
        yield (
            f"Labels on {counted(summary.n_labelled_documents or 0, 'document')} define "
            f"{counted(n_taught, 'topic')}, and were carried to the other texts by kernel ridge "
            "regression along the graph."
        )
    if is_sampled:
        yield f"Each text outside the sample joined the group that best fitted its {own}."
    role = "starting from the groups' word counts"
    if settings.method == "collapsed":
        role = "with each text's prior drawn toward its group"
    yield (
        f"Each topic's words were then estimated by {_METHODS[settings.method]}, {role}, in "
        f"{_lda(trained)}. That step describes the groups and explains their tags, and did not "
        "find them."
    )


def _lda(trained: Trained) -> str:
    lda = "latent Dirichlet allocation (LDA; Blei et al., 2003)"
    if not (share := trained.facts.settings.spike_share):
        return lda
    return (
        f"a sparse form of {lda} adapted from Chien and Chang (2014), where each word comes either "
        f"from a topic or from a learned background that all topics share (prior share {share:g})"
        + ", unless it repeats one of its document's own words"
        * bool(trained.parameters.own_weight)
    )


def _steering(trained: Trained) -> Iterator[str]:
    settings = trained.facts.settings
    if settings.base_model_id:
        yield (
            "The topics of an earlier model, with any corrections made to it, served as the start "
            "and as a prior."
        )
    if settings.seed_words:
        yield (
            f"Seed words were given for {counted(len(settings.seed_words), 'topic')}. They chose "
            "the texts that such a topic started from, and were a prior on its words."
        )


def _edits(trained: Trained) -> Iterator[str]:
    if history := trained.edits.history:
        kinds = Counter(_EDITS.get(step.op, step.op) for step in history)
        yield (
            f"The model was then corrected in {counted(len(history), 'edit')} "
            f"({'; '.join(f'{kind}: {n:,}' for kind, n in kinds.items())}), which left "
            f"{counted(int((~trained.parameters.emptied).sum()), 'topic')}."
        )


def _inference(tagging: Tagging) -> Iterator[str]:
    trained = tagging.model.trained
    own = "words and embedding" if trained.facts.summary.encoder else "words"
    yield (
        f"With the topics fixed, topic proportions were inferred for "
        f"{counted(int(tagging.current.sum()), 'document')}, using slda {version('slda')}."
    )
    if trained.parameters.main_topics is not None:
        yield (
            f"A logistic regression, fitted to the groups, predicts a document's group from its "
            f"{own}, and that prediction was added to its Dirichlet prior."
        )
    edited = trained.parameters.corrections
    if edited and trained.edits.history and (edited.bias.any() or edited.word_weights.nnz):
        yield f"A logistic regression on the {own}, fitted to the corrections, adjusted the result."
    if trained.parameters.tags_by_vector_alone:
        yield "A text with no known word was tagged by its embedding alone."
    if trained.scope is not None:
        yield f"A document whose {own} lay far outside the corpus was left untagged, as off topic."
    if trained.parameters.tags_several:
        yield (
            "Each document was also read in passages, and tagged with every topic that one of them "
            "speaks of. A topic's share is that of the documents with its tag, so shares can pass "
            "100% in sum."
        )
    if (trained.edits.assigned(trained.edits.digests) >= 0).any():
        yield "A labelled or assigned text has all of its weight in the topic that it was given."
    elif len(trained.edits.digests):
        yield "Where a person gave a text a tag or took one away, that replaced the model's answer."
    if tagging.corpus.n_erased:
        yield (
            "Documents that have been erased from the corpus are left out, though the model may "
            "have been fitted to some of them."
        )
