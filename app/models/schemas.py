"""What callers send to train a model, and what they learn about it."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from app.codebook.codes import Code, Codebook
from app.core.errors import ProblemDetails
from app.encoders.identity import EncoderId
from app.http.schemas import Name, Reply, RequestBody, Warned
from app.jobs.tables import Status
from app.text.options import Preprocessing

Seed = Annotated[int, Field(ge=0, lt=2**32, description="The same seed gives the same model.")]
Method = Annotated[
    Literal["collapsed", "vb"], Field(description="`vb` is the paper's variational EM.")
]
Effort = Annotated[
    float,
    Field(ge=0.05, le=100, description="Scales the training time; more gives a closer fit."),
]
SpikeShare = Annotated[
    float,
    Field(ge=0, le=0.95, description="The prior share of background words. 0 is plain LDA."),
]
Embedding = Annotated[
    str | None,
    Field(
        max_length=1000,
        description="A sentence encoder makes better tags for short texts. Null is words only. "
        '`"auto"` takes an encoder that suits the corpus if one can be had, and else says why in '
        "`warnings`. Or name one that the operator allows.",
    ),
]
TagsPerRow = Annotated[
    Literal["auto", "one", "several"],
    Field(
        description="With `several`, each passage of a row can earn a tag. `auto` takes that for "
        "rows that hold several ideas. A trained model shows which it took."
    ),
]
ColumnName = Annotated[str, Field(min_length=1, max_length=1000)]
UsedEmbedding = Annotated[
    str | None,
    Field(description="As asked for at first; then the encoder's name, or null for words only."),
]


class _Agreement(Reply):
    model_config = ConfigDict(allow_inf_nan=False)

    n_labelled: int = Field(description="Distinct texts with a label.")
    n_checked: int = Field(description="Those that were tagged with their label hidden.")
    agreement: float | None = Field(description="The share of their labels that they got.")
    kappa: float | None = Field(
        None,
        description="Cohen's kappa, which also counts wrong tags: 0 is chance and 1 is perfect. "
        "For the model, it is the mean over its labels.",
    )
    note: str | None = Field(description="Why `agreement` is null, or only rough.")


class TopicAgreement(_Agreement):
    topic: int
    label: str
    precision: float | None = Field(
        description="Of the checked texts that got this topic, the share that have its label."
    )
    confused_with: int | None = Field(
        description="The wrong topic that its texts got most often in its place."
    )


class LabelAgreement(_Agreement):
    topics: list[TopicAgreement] = Field(description="One for each label.")


class SeedTopic(RequestBody):
    name: Name
    words: list[Name] = Field(min_length=1, max_length=200)


class TrainingOptions(RequestBody):
    """What a training and a search for K have in common."""

    seed: Seed = 0
    method: Method = "collapsed"
    effort: Effort = 1.0
    spike_share: SpikeShare = 0.2
    embedding: Embedding = "auto"
    tags_per_row: TagsPerRow = "auto"
    preprocessing: Preprocessing = Field(default_factory=Preprocessing)


class ModelRequest(TrainingOptions):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"corpus_id": "cor_demo", "n_topics": 6, "name": "Six topics"}],
        }
    )

    corpus_id: str
    n_topics: int | None = Field(
        None,
        ge=1,
        description="If left out: one for each code and label, or the base model's, or else as "
        "many as suit the corpus.",
    )
    name: Name | None = None
    codebook: Codebook = Field(
        [],
        description="Your own codes, which become the first topics, in order. They need no coded "
        "rows. With `n_topics`, the rest are found freely.",
    )
    label_column: ColumnName | Annotated[list[ColumnName], Field(min_length=1)] | None = Field(
        None,
        description="A column in which some rows have one label or a list of them. Or several "
        "columns: Code 1, Code 2, or a 0/1 column for each code. Each label joins the code of its "
        "name, or else becomes the next topic, and those rows keep their labels.",
    )
    seed_words: list[SeedTopic] = Field(
        [],
        description="Each list anchors the label or the base model's topic that has its name, or "
        "else names the next topic: 0, 1 and so on if there are none of those.",
    )
    base_model_id: str | None = Field(
        None,
        description="Retrain from this model or alias: topics keep their numbers and names, and "
        "`n_topics`, `method`, `spike_share`, `embedding`, `tags_per_row`, `codebook`, "
        "`label_column`, `seed_words` and `preprocessing` default to its.",
    )


class ModelSettings(TrainingOptions):
    n_topics: int = Field(ge=1)
    tags_per_row: TagsPerRow = "one"  # as every model did before there was a choice
    codebook: list[Code] = Field([])
    label_column: str | list[str] | None = None
    label_topics: dict[Name, int] = Field({})  # by each code's name and label's usual spelling
    seed_words: list[SeedTopic] = Field([])
    seed_topics: list[int] = Field([])  # the topic of each list
    base_model_id: str | None = None

    def seeded_topics(self) -> list[tuple[int, SeedTopic]]:
        return list(zip(self.seed_topics, self.seed_words, strict=True))

    def coded_topics(self) -> list[tuple[int, Code]]:
        return [(self.label_topics[code.name], code) for code in self.codebook]

    def labelled_topics(self) -> dict[int, str]:
        """Where labels have been merged, the first stands for all."""
        return {topic: label for label, topic in reversed(self.label_topics.items())}

    @model_validator(mode="after")
    def _topics_exist(self) -> Self:
        named = [*self.label_topics.values(), *(topic for topic, _ in self.seeded_topics())]
        if any(code.name not in self.label_topics for code in self.codebook):
            raise ValueError("a code has no topic")
        if not all(0 <= topic < self.n_topics for topic in named):
            raise ValueError("a label or seed list has a topic that is not there")
        return self


class ModelSummary(Warned):
    """What training found out about the corpus. Until it succeeds, these are null or empty."""

    n_documents: int | None = None
    n_training_documents: int | None = Field(
        None, description="Distinct, and not held out. Of a large corpus, they are a sample."
    )
    n_held_out_documents: int | None = None
    n_labelled_documents: int | None = Field(None, description="Null without `label_column`.")
    vocabulary_size: int | None = None
    encoder: EncoderId | None = Field(None, description="The one used; null for words only.")
    boilerplate: list[str] = Field([], description="Repeated passages that the model ignores.")
    n_edits: int = Field(0, description="The length of its history.")
    last_edit: str | None = Field(None, description="What made this version, as a sentence.")


class ModelReply(ModelSummary):
    id: str
    name: str | None
    status: Status
    job_id: str | None = Field(description="Null for an imported model.")
    error: ProblemDetails | None
    corpus_id: str | None
    corpus_version: int | None
    n_topics: int | None = Field(description="Null until the training has chosen it.")
    seed: int
    method: Method
    effort: float
    spike_share: float
    embedding: UsedEmbedding
    tags_per_row: TagsPerRow = "one"
    preprocessing: Preprocessing
    codebook: list[Code] = Field([])
    label_column: str | list[str] | None = None
    seed_words: list[SeedTopic]
    base_model_id: str | None
    n_emptied_topics: int = Field(
        0, description="Those of `n_topics` that were merged or dissolved."
    )
    parent_model_id: str | None = Field(description="The version that was edited to make this one.")
    lineage_id: str = Field(description="The id of the first version, which all of them share.")
    superseded: bool = Field(description="False for one version of a lineage: the current one.")
    current_model_id: str = Field(description="The version that the next edit must be sent to.")
    created_at: datetime


class ModelChange(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"name": "Made-up tickets, 2025"}]})

    name: Name | None


class Metrics(Warned):
    model_config = ConfigDict(allow_inf_nan=False)

    perplexity: float | None = Field(description="On held-out documents; lower is better.")
    sparsity: float = Field(description="The share of the topic-word matrix that is zero.")
    memory_cost_reduction: float = Field(description="Sparse storage over dense; lower is better.")
    coherence: float | None = Field(description="Mean NPMI of each topic's top 10 words.")
    diversity: float | None = Field(description="The share of top-25 words that are distinct.")
    observed_spike_share: float | None = Field(description="The share of tokens labelled spike.")
    label_agreement: LabelAgreement | None = Field(
        None, description="By cross-validation at training. Null without `label_column`."
    )
    history: list[dict[str, int | float | str]] = Field(description="The course of training.")


class MetricsReply(Metrics):
    model_id: str
    stored_bytes: int
