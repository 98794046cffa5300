"""The paper's model. `fit` learns it by `collapsed` or `vb`, and `inference` applies it."""
