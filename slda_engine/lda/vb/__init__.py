"""The paper's training method: variational Bayes EM."""
