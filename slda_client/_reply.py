"""What the reply types have in common."""

from pydantic import BaseModel, ConfigDict


class _Reply(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)


class _FromCorpus(_Reply):
    model_id: str
    corpus_id: str
    warnings: list[str]
