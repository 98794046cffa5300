"""Measures a version that has just been edited."""

from statistics import fmean

import numpy as np

from app.core.notices import notice
from app.editing.editor import Editor
from app.models.edits import in_short
from app.models.trained import Facts, TopicFacts, Trained
from app.tagging.assigning import Tagged
from slda_engine.service import metrics

_NO_PERPLEXITY = notice(
    "no_perplexity", "Perplexity is not measured: edits learn from the test documents too."
)
_NO_DOCUMENTS = notice(
    "no_documents",
    "The model was edited without its documents, so the topics' sizes are those from before, "
    "and nothing checked that other topics keep their documents.",
)


def edited_facts(edited: Trained, editor: Editor, tagged: Tagged | None) -> Facts:
    old, parameters, history = edited.facts, edited.parameters, edited.edits.history
    topics = _tagged_topics(old, editor, tagged) if tagged else _folded_topics(old, editor)
    for topic, name in editor.names.defaults.items():
        topics[topic] = topics[topic].model_copy(update={"default_name": name})
    beta = parameters.beta[np.flatnonzero(~parameters.emptied)]
    coherences = [topic.coherence for topic in topics if topic.coherence is not None]
    measured = {
        "perplexity": None,
        "sparsity": metrics.sparsity(beta),
        "memory_cost_reduction": metrics.memory_cost_reduction(beta),
        "coherence": fmean(coherences) if coherences else None,
        "diversity": metrics.diversity(beta),
        "observed_spike_share": tagged.spike_share if tagged else old.metrics.observed_spike_share,
        "warnings": [
            _NO_PERPLEXITY,
            *(each for each in old.metrics.warnings if each.code != _NO_PERPLEXITY.code),
        ],
    }
    warnings = [each for each in old.summary.warnings if each.code != _NO_DOCUMENTS.code]
    summary = {
        "n_documents": len(tagged.assignments.serials) if tagged else old.summary.n_documents,
        "vocabulary_size": parameters.n_words,
        "n_edits": len(history),
        "last_edit": in_short([step for step in history if step.model_id == history[-1].model_id]),
        "warnings": warnings if tagged else [*warnings, _NO_DOCUMENTS],
    }
    return old.model_copy(
        update={
            "settings": old.settings.model_copy(update={"n_topics": parameters.n_topics}),
            "summary": old.summary.model_copy(update=summary),
            "metrics": old.metrics.model_copy(update=measured),
            "topics": topics,
        }
    )


def _tagged_topics(old: Facts, editor: Editor, tagged: Tagged) -> list[TopicFacts]:
    coherence = metrics.coherence(editor.draft.parameters.beta, editor.draft.texts.counts)
    new = TopicFacts(
        default_name="",
        n_documents=0,
        document_share=0,
        mean_probability=0,
        coherence=None,
        similarity_to_base=None,
    )
    return [
        (old.topics[topic] if topic < len(old.topics) else new).model_copy(
            update=tagged.sizes(topic) | {"coherence": coherence[topic]}
        )
        for topic in range(editor.draft.n_topics)
    ]


def _folded_topics(old: Facts, editor: Editor) -> list[TopicFacts]:
    """Merged topics' figures add up. Where a dissolved one's documents went is not known."""
    owners, emptied = editor.draft.parts.owners, editor.draft.parameters.emptied
    topics = []
    for topic, facts in enumerate(old.topics):
        parts = [] if emptied[topic] else [old.topics[k] for k in np.flatnonzero(owners == topic)]
        sums = {
            name: sum(getattr(part, name) for part in parts)
            for name in ("n_documents", "document_share", "mean_probability")
            if all(getattr(part, name) is not None for part in [facts, *parts])
        }
        topics.append(facts.model_copy(update=sums | ({} if parts else {"coherence": None})))
    return topics
