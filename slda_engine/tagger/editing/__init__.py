"""Corrects a trained model without training it again. docs/editing.md gives the method.

A `Draft` is a model beside the texts that it must keep placing. One of the `operations` changes
the topics' words, and then `corrections` refits the model until the texts are where they should be.
`several` has the edits that differ for several tags, and `retraining` keeps edits in a retraining.
"""

from slda_engine.tagger.editing import several
from slda_engine.tagger.editing.corrections import banned
from slda_engine.tagger.editing.draft import Draft, Refused, Texts, editable, widened
from slda_engine.tagger.editing.operations import (
    add_topic,
    add_word,
    assign,
    dissolve,
    merge,
    remove_words,
    split,
)
from slda_engine.tagger.editing.retraining import keep_edits, unmerged
