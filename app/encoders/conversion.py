"""The 8-bit copy of a published encoder. It is another encoder, with a hash of its own."""

import numpy as np

from app.encoders.encoder import Encoder
from app.encoders.identity import GRAPH, INT8_WEIGHTS, TOKENIZER, WEIGHTS, EncoderFiles, Int8
from app.encoders.int8.weights import convert
from app.encoders.tensors import read_onnx, read_safetensors, write_safetensors

# A graph does not say how many heads it has, so the usual widths are tried.
_HEAD_WIDTHS = (32, 64)
_MIN_COSINE = 0.99  # on average. A wrong head width gives about 0.8.
_TRIALS = [
    "Thanks!",
    "I was charged twice for order 48213, and nobody answers my emails.",
    "Das Zimmer war sauber, aber das Frühstück kam zu spät.",
    "The staff were kind, and the food was good. Parking, on the other hand, took half an hour, "
    "cost more than the meal, and was not mentioned when we booked. Would we go again? Perhaps.",
]


def int8_copies(published: EncoderFiles, sha256: str) -> list[EncoderFiles]:
    """All that may have been chosen for the files with this hash. Only a BERT has any."""
    files = published.files
    try:
        tensors = read_safetensors(files[WEIGHTS]) if WEIGHTS in files else read_onnx(files[GRAPH])
    except (MemoryError, ModuleNotFoundError):
        raise
    except Exception:  # The errors of ONNX, protobuf and NumPy have no other base in common.
        return []
    arrays = convert(tensors)
    if arrays is None or len(arrays["positions"]) < published.recipe.max_tokens:
        return []
    files = {TOKENIZER: files[TOKENIZER], INT8_WEIGHTS: write_safetensors(arrays)}
    kinds = (Int8(source=sha256, head_width=width) for width in _HEAD_WIDTHS)
    return [EncoderFiles(published.recipe.model_copy(update={"int8": k}), files) for k in kinds]


def with_hash(published: EncoderFiles, sha256: str) -> EncoderFiles | None:
    """Whichever of the published files and their copies a model names."""
    if (own := published.sha256()) == sha256:
        return published
    return next((copy for copy in int8_copies(published, own) if copy.sha256() == sha256), None)


def closest(copies: list[EncoderFiles], published: Encoder) -> EncoderFiles | None:
    """The copy whose vectors agree with the published ones, since names alone prove nothing."""
    expected = published.encode(_TRIALS)
    best, best_cosine = None, _MIN_COSINE
    for copy in copies:
        if (cosine := np.vecdot(Encoder(copy).encode(_TRIALS), expected).mean()) > best_cosine:
            best, best_cosine = copy, cosine
    return best


def fastest_encoder(published: EncoderFiles) -> Encoder:
    """The encoder that a training would use, where there is no database."""
    encoder = Encoder(published)
    copy = closest(int8_copies(published, published.sha256()), encoder)
    return Encoder(copy) if copy else encoder
