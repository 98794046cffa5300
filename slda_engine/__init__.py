"""Sparse (spike-and-slab) LDA as a library. Only the names in `__all__` are public.

`lda` is the paper's model, `discover` finds a corpus's subjects, and `tagger` gives texts their
main topics. Each imports only those before it, and `training` runs them in turn.

The paper, whose equations the code cites by number: Jen-Tzung Chien and Ying-Lan Chang,
"Bayesian Sparse Topic Model" (Springer, online 2013). Its symbols have these names here:

    M, V, K   n_documents, n_words, n_topics (M is D in array shapes)
    w, N      Bags.words with Bags.counts, and Bags.lengths()
    alpha     Parameters.alpha
    beta      Parameters.beta, K x V (V x K in vb's Estimate)
    pi        Parameters.pi, as (spike, slab)
    theta     Posterior.theta, its posterior mean
    lambda    Posterior.slab_rate, its posterior mean
    z, b      Entries.topics in the sampler: a topic where b = 1, and K, the spike, where b = 0
    gamma     alpha + slab + spike, from a document's expected counts in vb.posterior (Eq 11)
    eta       pi + (spike, slab), from the same counts (Eq 13)
    phi, psi  never stored: Expectations.weights() times beta or eps, over `evidence` (Eqs 10, 12)
    L         Statistics.bound (Eq 8)
    eps       Parameters.background, which spike words are drawn from; the paper has none
    q         a belief about a document's main topic, from Parameters.main_topics; nor has it this
    rho       Parameters.own_weight, of the words that are a document's own; nor this
"""

from slda_engine.estimator import SparseLDA
from slda_engine.progress import Progress, TrainingCanceled

__all__ = ["Progress", "SparseLDA", "TrainingCanceled"]
