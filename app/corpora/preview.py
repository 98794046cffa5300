"""The tokens that training would see, for trying out text settings."""

from pydantic import ConfigDict, Field

from app.core.limits import Limits
from app.http.schemas import DocumentsBody, Reply
from app.text.learning import preview_tokens
from app.text.options import Preprocessing


class PreviewRequest(DocumentsBody):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "documents": ["The parcels were delivered to the wrong addresses."],
                    "preprocessing": {"extra_stop_words": ["wrong"]},
                }
            ]
        }
    )

    preprocessing: Preprocessing | None = None


class PreviewResult(Reply):
    id: str | None
    tokens: list[str]


class PreviewReply(Reply):
    results: list[PreviewResult]
    preprocessing: Preprocessing = Field(description="With every setting resolved.")


def preview(body: PreviewRequest, limits: Limits) -> PreviewReply:
    tokens, settings = preview_tokens(body.contents(limits), body.preprocessing or Preprocessing())
    results = [
        PreviewResult(id=document_id, tokens=words)
        for document_id, words in zip(body.ids(), tokens, strict=True)
    ]
    return PreviewReply(results=results, preprocessing=settings)
