"""All that decides an encoder's vectors, and the hash of it."""

import hashlib
import json
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict

GRAPH, WEIGHTS, TOKENIZER = "model.onnx", "model.safetensors", "tokenizer.json"

Pooling = Literal["mean", "cls", "max"]


class Recipe(BaseModel):
    """It is hashed, so a new field must leave the hashes of existing encoders as they are."""

    model_config = ConfigDict(frozen=True)

    pooling: Pooling
    max_tokens: int
    max_chars: int
    lowercase: bool


@dataclass(frozen=True)
class Bundle:
    recipe: Recipe
    files: dict[str, bytes]  # GRAPH, TOKENIZER, and WEIGHTS if the graph refers to them

    def sha256(self) -> str:
        hashes = {name: hashlib.sha256(data).hexdigest() for name, data in self.files.items()}
        summary = json.dumps(hashes | self.recipe.model_dump(), sort_keys=True)
        return hashlib.sha256(summary.encode()).hexdigest()
