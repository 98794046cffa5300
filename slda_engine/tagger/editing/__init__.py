"""Corrects a trained model without training it again. docs/editing.md gives the method.

A `Draft` is a model beside the texts that it must keep placing. An operation in `topics`, `words`,
`splitting` or `adding` changes the topics' words, and then `corrections` refits the model
until the texts are where they should be. `retraining` does so after a retraining.
"""

from slda_engine.tagger.editing.adding import add_topic
from slda_engine.tagger.editing.corrections import banned
from slda_engine.tagger.editing.draft import Draft, Refused, Texts, editable, widened
from slda_engine.tagger.editing.retraining import keep_edits, unmerged
from slda_engine.tagger.editing.splitting import split
from slda_engine.tagger.editing.topics import assign, dissolve, merge
from slda_engine.tagger.editing.words import add_word, remove_words

__all__ = [
    "Draft",
    "Refused",
    "Texts",
    "add_topic",
    "add_word",
    "assign",
    "banned",
    "dissolve",
    "editable",
    "keep_edits",
    "merge",
    "remove_words",
    "split",
    "unmerged",
    "widened",
]
