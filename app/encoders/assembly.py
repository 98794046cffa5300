"""From the files that sentence-transformers publishes to a bundle that is known to work."""

import json
from typing import Any

import numpy as np

from app.encoders.encoder import Encoder
from app.encoders.identity import GRAPH, TOKENIZER, WEIGHTS, EncoderFiles, Pooling, Recipe
from app.encoders.sources import EncoderSource, Report, Unusable

# Time grows with the tokens, and a text's opening says what it is about.
MAX_TOKENS = 128
# Far more than those tokens span in any prose, so that a huge text is cut before it is tokenized.
MAX_CHARS = 4096

_NETWORKS = (f"onnx/{GRAPH}", GRAPH, WEIGHTS)
_POOLINGS: dict[str, Pooling] = {
    "mean": "mean",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean",  # the same, at unit length
    "cls": "cls",
    "cls_token": "cls",
    "max": "max",
    "max_tokens": "max",
}
# Pairs of one length, so that they share a batch, and one text of the greatest length.
_TRIALS = ["a b c", "1 2 3", "? ! .", "", "x y z " * MAX_TOKENS]


def assemble(source: EncoderSource, report: Report | None) -> EncoderFiles:
    if not source.has(TOKENIZER):
        raise Unusable(f"no {TOKENIZER} is found under that name")
    network = next(filter(source.has, _NETWORKS), None)
    if network is None:
        raise Unusable(f"it has none of {', '.join(_NETWORKS)}")
    try:
        config = _json(source, "config.json", {})
        recipe = _recipe(source, config)
        files = {TOKENIZER: source.read(TOKENIZER)}
        if network == WEIGHTS:
            from app.encoders.bert import build_graph  # onnx is slow to import

            files[WEIGHTS] = source.read(WEIGHTS, report)
            files[GRAPH] = build_graph(config, files[WEIGHTS])
        else:
            files[GRAPH] = source.read(network, report)
    except Unusable:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, ZeroDivisionError) as error:
        raise Unusable(f"its configuration is incomplete or malformed ({error!r})") from error
    return EncoderFiles(recipe, files)


def try_out(bundle: EncoderFiles) -> Encoder:
    """Load an encoder, and check that its vectors are finite and do not depend on the batch."""
    try:
        encoder = Encoder(bundle)
        together = encoder.encode(_TRIALS)
        alone = np.concatenate([encoder.encode([text]) for text in _TRIALS])
    except (MemoryError, ModuleNotFoundError):
        raise
    except Exception as error:  # ONNX Runtime's errors have no other base in common
        raise Unusable(f"it does not run ({str(error).strip()[:200]})") from error
    if not np.isfinite(together).all():
        raise Unusable("its vectors are not finite")
    if not np.array_equal(together, alone):
        raise Unusable("a text's vector depends on its batch, as with a quantized file")
    return encoder


def _recipe(source: EncoderSource, config: dict[str, Any]) -> Recipe:
    pooling_folder = "1_Pooling"
    for module in _json(source, "modules.json", []):
        kind = module["type"].rpartition(".")[2]
        if kind == "Pooling":
            pooling_folder = module["path"]
        elif kind not in ("Transformer", "Normalize"):
            raise Unusable(f"its {kind} module is not supported")
    options = _json(source, "sentence_bert_config.json", {})
    limits = MAX_TOKENS, options.get("max_seq_length"), config.get("max_position_embeddings")
    return Recipe(
        pooling=_pooling(_json(source, f"{pooling_folder}/config.json", {"pooling_mode": "mean"})),
        max_tokens=min(filter(None, limits)),
        max_chars=MAX_CHARS,
        lowercase=options.get("do_lower_case", False),
    )


def _pooling(config: dict[str, Any]) -> Pooling:
    prefix = "pooling_mode_"
    flags = [key.removeprefix(prefix) for key in config if key.startswith(prefix) and config[key]]
    modes = config.get("pooling_mode") or flags
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in _POOLINGS:
        raise Unusable(f"its pooling, {mode!r}, is not mean, cls or max")
    return _POOLINGS[mode]


def _json(source: EncoderSource, path: str, default: Any) -> Any:
    if not source.has(path):
        return default
    data = source.read(path)
    try:
        return json.loads(data)
    except ValueError as error:
        raise Unusable(f"its {path} is not JSON") from error
