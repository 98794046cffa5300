"""All that `app` may import from the engine, besides the public names.

It is not public. It changes with the service, in the same commit.
"""

from slda_engine import metrics
from slda_engine.arguments import RowFacts
from slda_engine.bags import Bags
from slda_engine.checkpoints import DisposableCheckpoints, State
from slda_engine.clustering import centres_of, membership, ranks_within
from slda_engine.corpus import RowIndex, merge_equal_rows, training_documents
from slda_engine.discover.anchors import suggest_n_anchors
from slda_engine.discover.ideas import Ideas, measure_ideas
from slda_engine.discover.novelty import Subject, find_new_subjects, unfamiliar_share
from slda_engine.discover.topic_count import suggest_n_topics
from slda_engine.geometry import unit
from slda_engine.jit import helper, intrinsic, kernel, on_backend
from slda_engine.lda.inference import Posterior, Predictor, warm_up
from slda_engine.lda.pruning import without_words
from slda_engine.parameters import Backend, Corrections, MainTopics, Parameters
from slda_engine.statistics import (
    Design,
    Estimates,
    Rows,
    contrasts,
    effects,
    overlapping_differences,
    q_values,
)
from slda_engine.tagger import editing
from slda_engine.tagger.guessing import guess_examples
from slda_engine.tagger.keywords import stems_of
from slda_engine.tagger.main_topics import cross_validate
from slda_engine.tagger.mentions import Mentions, ReadPassages, find_mentions
from slda_engine.tagger.slab import slab_passages, text_mixes
from slda_engine.tagger.teaching import Lesson, teach, with_codes
