"""Measures a model that has just been trained."""

from statistics import fmean

import numpy as np
from scipy.sparse import csr_array

from app.core.notices import notice
from app.models.analyzer import Analyzer
from app.models.schemas import LabelAgreement, Metrics
from app.models.trained import TopicFacts
from app.tagging.assigning import Tagged
from app.training.dataset import MIN_DOCUMENTS_TO_HOLD_OUT, Dataset
from slda_engine import SparseLDA
from slda_engine.service import metrics

_NO_PERPLEXITY = notice(
    "no_perplexity", "Perplexity is not measured: no test document has two known words."
)
NO_COHERENCE = notice("no_coherence", "Coherence is not measured: no topic has two words.")
NO_DIVERSITY = notice("no_diversity", "Diversity is not measured: no topic has a word.")


def topic_facts(
    beta: csr_array, dataset: Dataset, tagged: Tagged, names: list[str], base: csr_array | None
) -> list[TopicFacts]:
    coherence = metrics.coherence(beta, dataset.counts)
    similarity = [] if base is None else _similarity_to_base(beta, base)
    return [
        TopicFacts(
            default_name=name,
            **tagged.sizes(topic),
            coherence=coherence[topic],
            similarity_to_base=similarity[topic] if topic < len(similarity) else None,
        )
        for topic, name in enumerate(names)
    ]


def model_metrics(
    estimator: SparseLDA,
    analyzer: Analyzer,
    dataset: Dataset,
    tagged: Tagged,
    topics: list[TopicFacts],
    agreement: LabelAgreement | None,
) -> Metrics:
    parameters = analyzer.predictor.parameters
    beta = parameters.beta[np.flatnonzero(~parameters.emptied)]
    perplexity = metrics.perplexity(analyzer.predictor, dataset.held_out_documents).value
    coherences = [topic.coherence for topic in topics if topic.coherence is not None]
    diversity = metrics.diversity(beta)
    warnings = []
    if not dataset.held_out.bags.n_documents:
        warnings.append(
            notice(
                "no_perplexity",
                "Perplexity is not measured: with under {n_needed} distinct documents, none "
                "is set aside to test the model.",
                n_needed=MIN_DOCUMENTS_TO_HOLD_OUT,
            )
        )
    elif perplexity is None:
        warnings.append(_NO_PERPLEXITY)
    if not coherences:
        warnings.append(NO_COHERENCE)
    if diversity is None:
        warnings.append(NO_DIVERSITY)
    return Metrics(
        perplexity=perplexity,
        sparsity=metrics.sparsity(beta),
        memory_cost_reduction=metrics.memory_cost_reduction(beta),
        coherence=fmean(coherences) if coherences else None,
        diversity=diversity,
        observed_spike_share=tagged.spike_share,
        label_agreement=agreement,
        history=estimator.history_,
        warnings=warnings,
    )


def _similarity_to_base(beta: csr_array, base: csr_array) -> list[float]:
    widened = csr_array((base.data, base.indices, base.indptr), (base.shape[0], beta.shape[1]))
    similarity: list[float] = np.diagonal(metrics.topic_similarity(widened, beta)).tolist()
    return similarity
