"""What a sentence encoder reads of a text. Stored models' answers depend on this rule."""

from collections.abc import Sequence

from app.core.documents import Content
from app.text.pipeline import TextPipeline

# An encoder reads about 100 words. The rest leaves room for markup and quoted mail before them.
OPENING_CHARS = 6000


def prose(pipeline: TextPipeline, content: Content) -> str:
    """Return a text's opening, without the markup, addresses and boilerplate that are ignored."""
    if not isinstance(content, str):
        return " ".join(content[:OPENING_CHARS])[:OPENING_CHARS]
    text, kept, position = content[:OPENING_CHARS], [], 0
    for token in pipeline.tokens(text):
        if token.kind == "ignored" and not token.text[:1].isdigit():  # numbers stay
            kept.append(text[position : token.start])
            position = token.end
    kept.append(text[position:])
    if pipeline.stored.version >= 3 and not any(map(str.isalpha, "".join(kept))):
        return ""  # the numbers of a stock line say nothing
    # Punctuation between two ignored words would be all that is left of a signature.
    return " ".join(word for piece in kept if _has_word(piece) for word in piece.split())


def prose_of_all(pipeline: TextPipeline, contents: Sequence[Content]) -> list[str]:
    """Return the `prose` of many texts. Most lose nothing, which is quicker to check in bulk."""
    texts = [content[:OPENING_CHARS] if isinstance(content, str) else "" for content in contents]
    return [
        " ".join(text.split()) if is_whole and _has_word(text) else prose(pipeline, content)
        for content, text, is_whole in zip(
            contents, texts, pipeline.ignores_nothing(texts), strict=True
        )
    ]


def _has_word(piece: str) -> bool:
    return any(map(str.isalnum, piece))
