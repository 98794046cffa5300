"""What identifies an encoder: the files and settings that decide its vectors, and their hash."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

GRAPH, WEIGHTS, TOKENIZER = "model.onnx", "model.safetensors", "tokenizer.json"
INT8_WEIGHTS = "int8.safetensors"

Pooling = Literal["mean", "cls", "max"]
Tokens = tuple[int, ...]


class Encodes(Protocol):
    """An encoder, for code that must also load without the `embeddings` extra."""

    def encode(self, texts: Sequence[str], n_threads: int = 1) -> NDArray[np.float32]: ...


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
        description="Of all that decides a vector: weights, arithmetic, tokenizer and limits.",
    )
    dimensions: int = Field(gt=0, description="The length of a vector.")


class Int8(BaseModel):
    """What marks an 8-bit copy."""

    model_config = ConfigDict(frozen=True)

    source: str  # the hash of the published encoder
    head_width: int


class Recipe(BaseModel):
    """It is hashed, so a new field must leave the hashes of existing encoders as they are."""

    model_config = ConfigDict(frozen=True)

    pooling: Pooling
    max_tokens: int
    max_chars: int
    lowercase: bool
    int8: Int8 | None = None


@dataclass(frozen=True)
class EncoderFiles:
    recipe: Recipe
    files: dict[str, bytes]  # TOKENIZER, and INT8_WEIGHTS or else GRAPH with any WEIGHTS

    def sha256(self) -> str:
        hashes = {name: hashlib.sha256(data).hexdigest() for name, data in self.files.items()}
        summary = json.dumps(hashes | self.recipe.model_dump(exclude_none=True), sort_keys=True)
        return hashlib.sha256(summary.encode()).hexdigest()
