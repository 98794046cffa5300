"""How a model, and its file, name an encoder."""

from pydantic import BaseModel, ConfigDict, Field


class EncoderId(BaseModel):
    """A sentence encoder."""

    model_config = ConfigDict(frozen=True)

    name: str = Field(
        min_length=1,
        max_length=255,
        pattern=r"^[^\x00-\x1f]*$",
        description="Its name on the hub, or the last part of its folder's path.",
    )
    sha256: str = Field(
        pattern="^[0-9a-f]{64}$",
        description="Of all that decides a vector: graph, weights, tokenizer, pooling and limits.",
    )
    dimensions: int = Field(gt=0, description="The length of a vector.")
