"""The encoders that are allowed by default, each pinned to one revision and its files' hashes."""

from dataclasses import dataclass

from app.core.settings import ENGLISH_ENCODER, MULTILINGUAL_ENCODER


@dataclass(frozen=True)
class Pinned:
    revision: str
    languages: list[str]
    files: dict[str, str]  # SHA-256 by path


PINNED = {
    ENGLISH_ENCODER: Pinned(
        "751bff37182d3f1213fa05d7196b954e230abad9",
        ["en"],
        {
            "onnx/model.onnx": "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
            "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        },
    ),
    # With no pooling file among these, it is pooled by the mean, as its own file says too.
    MULTILINGUAL_ENCODER: Pinned(
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        [
            "ar", "bg", "ca", "cs", "da", "de", "el", "en", "es", "et", "fa", "fi", "fr", "gl",
            "gu", "he", "hi", "hr", "hu", "hy", "id", "it", "ja", "ko", "ku", "lt", "lv", "mr",
            "ms", "nl", "no", "pl", "pt", "ro", "ru", "sk", "sl", "sr", "sv", "th", "tr", "uk",
            "ur", "vi", "zh",
        ],
        {
            "model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
            "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
            "config.json": "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
        },
    ),
}  # fmt: skip
