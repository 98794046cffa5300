from pydantic import ConfigDict, Field

from app.http.schemas import Reply


class _Agreement(Reply):
    model_config = ConfigDict(allow_inf_nan=False)

    n_labelled: int = Field(description="Distinct texts with a label.")
    n_checked: int = Field(description="Those that were tagged with their label hidden.")
    agreement: float | None = Field(description="The share of them that got their label.")
    note: str | None = Field(description="Why `agreement` is null, or only rough.")


class TopicAgreement(_Agreement):
    topic: int
    label: str
    precision: float | None = Field(
        description="Of the checked texts that got this topic, the share that have its label."
    )
    confused_with: int | None = Field(description="The wrong topic that its texts got most often.")


class LabelAgreement(_Agreement):
    topics: list[TopicAgreement] = Field(description="One for each label.")
