"""Corrects a trained model without training it again. docs/editing.md gives the method.

A `Draft` is a model beside the texts that it must keep placing. An operation in `topics`, `words`,
`splitting` or `adding` changes the topics' words, and then `learning` fits the model's
`Corrections` until the texts are where they should be. `keeping` does so after a retraining.
"""
