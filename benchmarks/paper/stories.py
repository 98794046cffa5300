"""How far word labels agree with those of the paper's Figs 11 to 13, under models of other text."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.dataset import Dataset
from benchmarks.paper.experiments import Pairs
from benchmarks.report import table
from benchmarks.tokens import tokenise
from slda_engine.bags import Bags
from slda_engine.lda.inference import Predictor
from slda_engine.parameters import Parameters

Story = dict[str, Any]  # its "text", its "topic" as words, and lists of "slab" and "spike" words

LEAST_TOPICS = 40  # with fewer, no topic is as narrow as the paper's
_READINGS = {"under the nearest topic": True, "under the story's mix": False}


def agreement_table(stories: Sequence[Story], trained: Mapping[Dataset, Pairs]) -> str:
    rows = []
    for dataset, pairs in trained.items():
        models = [pair.slda for n_topics, pair in pairs.items() if n_topics >= LEAST_TOPICS]
        ids = {stems[0]: word for word, stems in enumerate(tokenise(dataset.words.tolist())[0])}
        cells = []
        for is_named in _READINGS.values():
            for group in (models, [replace(model, own_weight=0.0) for model in models]):
                agree = [
                    each
                    for model in group
                    for story in stories
                    for each in agreements(model, ids, story, is_named)
                ]
                cells.append(f"{np.mean(agree):.0%}")
        rows.append([dataset.name, len(agree) // len(models), *cells])
    readings = [title for reading in _READINGS for title in (reading, "... without own words")]
    return table(["labels that agree", "known words", *readings], rows)


def agreements(
    model: Parameters, ids: Mapping[str, int], story: Story, is_named: bool
) -> list[bool]:
    """For each labelled word that the model knows. `ids` numbers its stems."""

    def known(text: str) -> list[int]:
        return [ids[stem] for stem in tokenise([text])[0][0] if stem in ids]

    predictor = Predictor(model)
    bags = Bags.from_matrix([np.bincount(known(story["text"]), minlength=model.n_words)])
    nearest = int(model.beta[:, known(story["topic"])].sqrt().sum(axis=1).argmax())
    labels = predictor.label(bags, predictor.infer(bags), nearest if is_named else None)
    slab = set(bags.words[labels.slab_probability >= 0.5].tolist())
    return [
        (word in slab) == (kind == "slab")
        for kind in ("slab", "spike")
        for word in known(" ".join(story[kind]))
    ]
