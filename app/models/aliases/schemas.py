from datetime import datetime

from pydantic import ConfigDict, Field

from app.http.schemas import Reply, RequestBody


class AliasRequest(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"model_id": "demo"}]})

    model_id: str = Field(description="A model that has succeeded, by its id or another alias.")
    expected_model_id: str | None = Field(
        None,
        description="Move the alias only if it points to this model now, or with null, only if it "
        "does not exist yet; otherwise 409. Leave it out to move the alias wherever it points.",
    )


class AliasReply(Reply):
    name: str
    model_id: str
    previous_model_id: str | None = Field(description="Where it pointed before its last move.")
    updated_at: datetime
