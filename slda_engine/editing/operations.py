"""All that the service uses of editing."""

from slda_engine.editing.adding import add_topic
from slda_engine.editing.draft import Draft, Refused, Texts, editable, widened
from slda_engine.editing.keeping import keep_edits, unmerged
from slda_engine.editing.learning import banned
from slda_engine.editing.splitting import split
from slda_engine.editing.topics import assign, dissolve, merge
from slda_engine.editing.words import add_word, remove_words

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
