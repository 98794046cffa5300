"""The tokens that training would see, for trying out text settings."""

from bisect import bisect_right
from itertools import accumulate

from pydantic import ConfigDict, Field

from app.core.documents import Content
from app.core.limits import Limits
from app.http.schemas import DocumentsBody, Reply, invalid
from app.text.learn.learning import preview_tokens
from app.text.options import Preprocessing

# An entry costs far more than a word of text, and a preview runs within its request.
_MAX_LIST_CHARS = 200_000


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
    max_chars: int | None = Field(
        None, ge=1, description="Read only the opening of each document. By default, all of it."
    )


class PreviewResult(Reply):
    id: str | None
    tokens: list[str]


class PreviewReply(Reply):
    results: list[PreviewResult]
    preprocessing: Preprocessing = Field(description="With every setting resolved.")


def preview(body: PreviewRequest, limits: Limits) -> PreviewReply:
    contents, options = body.contents(limits), body.preprocessing or Preprocessing()
    lists = options.word_lists
    if (n_chars := sum(map(len, [*lists.extra_stop_words, *lists.entries]))) > _MAX_LIST_CHARS:
        raise invalid(
            "preprocessing",
            f"The lists of words have {n_chars:,} characters, and a preview takes up to "
            f"{_MAX_LIST_CHARS:,}. Try a part of them. A training takes them all.",
        )
    if body.max_chars:
        contents = [_opening(content, body.max_chars) for content in contents]
    tokens, settings = preview_tokens(contents, options)
    results = [
        PreviewResult(id=document_id, tokens=words)
        for document_id, words in zip(body.ids(), tokens, strict=True)
    ]
    return PreviewReply(results=results, preprocessing=settings)


def _opening(content: Content, n_chars: int) -> Content:
    """Of whole words, unless the text has no spaces."""
    if not isinstance(content, str):
        return content[: bisect_right(list(accumulate(map(len, content[:n_chars]))), n_chars)]
    if len(content) <= n_chars or content[n_chars].isspace():
        return content[:n_chars]
    return content[: n_chars + 1].rsplit(maxsplit=1)[0][:n_chars]
