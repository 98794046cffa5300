"""What a sentence encoder reads of a text. Stored models' answers depend on this rule."""

from collections.abc import Sequence

from app.core.documents import Content
from app.text.clean.edits import Stretch
from app.text.pipeline import TextPipeline

# An encoder reads about 100 words. The rest leaves room for markup and quoted mail before them.
OPENING_CHARS = 6000


def prose(pipeline: TextPipeline, content: Content) -> str:
    """Return a text's opening, without the markup, addresses and boilerplate that are ignored."""
    if not isinstance(content, str):
        return " ".join(content[:OPENING_CHARS])[:OPENING_CHARS]
    text = content[:OPENING_CHARS]
    return _without(pipeline, text, pipeline.left_out(text))


def prose_of_all(pipeline: TextPipeline, contents: Sequence[Content]) -> list[str]:
    """Return the `prose` of many texts, far sooner than one by one."""
    texts = [content[:OPENING_CHARS] if isinstance(content, str) else "" for content in contents]
    return [
        _without(pipeline, text, left_out) if text else prose(pipeline, content)
        for content, text, left_out in zip(
            contents, texts, pipeline.left_out_of_all(texts), strict=True
        )
    ]


def _without(pipeline: TextPipeline, text: str, left_out: list[Stretch]) -> str:
    kept, position = [], 0
    for start, end in left_out:
        kept.append(text[position:start])
        position = end
    kept.append(text[position:])
    if pipeline.stored.version >= 3 and not any(map(str.isalpha, "".join(kept))):
        return ""  # the numbers of a stock line say nothing
    # Punctuation between two ignored words would be all that is left of a signature.
    return " ".join(" ".join(filter(_has_word, kept)).split())


def _has_word(piece: str) -> bool:
    return any(map(str.isalnum, piece))
