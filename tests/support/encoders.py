"""Encoders: a tiny BERT that is built here, and the real English one, which needs the hub."""

import json
import string

import numpy as np
import pytest

from app.core.settings import ENGLISH_ENCODER

WIDTH, N_HEADS, N_LAYERS = 32, 4, 2
WORDS = ["the", "my", "card", "was", "lost", "charged", "twice", "refund", "late", "parcel"]


def bert_weights(n_tokens, seed=0, width=WIDTH):
    """Random, with the words' own vectors the largest, so that shared words make texts alike."""
    rng = np.random.default_rng(seed)
    weights = {
        "embeddings.word_embeddings.weight": rng.normal(0, 1, (n_tokens, width)),
        "embeddings.position_embeddings.weight": rng.normal(0, 0.1, (128, width)),
        "embeddings.token_type_embeddings.weight": rng.normal(0, 0.1, (2, width)),
    }
    norms = ["embeddings"]
    for layer in (f"encoder.layer.{number}" for number in range(N_LAYERS)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        shapes = {f"attention.self.{part}": (width, width) for part in ("query", "key", "value")}
        shapes["attention.output.dense"] = (width, width)
        shapes["intermediate.dense"] = (2 * width, width)
        shapes["output.dense"] = (width, 2 * width)
        for name, shape in shapes.items():
            weights[f"{layer}.{name}.weight"] = rng.normal(0, 0.1 * (WIDTH / width) ** 0.5, shape)
            weights[f"{layer}.{name}.bias"] = rng.normal(0, 0.02, shape[0])
    for name in norms:
        weights[f"{name}.LayerNorm.weight"] = rng.normal(1, 0.05, width)
        weights[f"{name}.LayerNorm.bias"] = rng.normal(0, 0.02, width)
    return {name: array.astype(np.float32) for name, array in weights.items()}


def safetensors(weights):
    header, data = {}, b""
    for name, array in weights.items():
        offsets = [len(data), len(data) + array.nbytes]
        dtype = f"F{8 * array.itemsize}"
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def vocabulary(words=WORDS):
    """Any other word of ASCII letters is spelt out."""
    letters = string.ascii_lowercase + string.digits
    pieces = [*letters, *(f"##{letter}" for letter in letters), *string.punctuation]
    tokens = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *pieces, *words])
    return {token: number for number, token in enumerate(tokens)}


def write_encoder(folder, *, words=WORDS, languages=("en",), seed=0, width=WIDTH):
    """A folder as sentence-transformers saves it. Its path is an entry for SLDA_EMBEDDINGS, and
    its last part the encoder's name. Give a corpus's `words` for vectors that tell its topics.
    A `width` of 128 gives it an 8-bit copy."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

    tokens = vocabulary(words)
    tokenizer = Tokenizer(models.WordPiece(tokens))
    tokenizer.add_special_tokens(list(tokens)[:4])
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.TemplateProcessing(
        [{"ids": [2]}, {"seq": "A"}, {"ids": [3]}]
    )
    config = {
        "model_type": "bert",
        "hidden_size": width,
        "num_attention_heads": N_HEADS,
        "num_hidden_layers": N_LAYERS,
        "max_position_embeddings": 128,
    }
    (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
    tokenizer.save(folder / "tokenizer.json")
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_mean_tokens": true}')
    (folder / "model.safetensors").write_bytes(safetensors(bert_weights(len(tokens), seed, width)))
    (folder / "README.md").write_text(f"---\nlanguage: [{', '.join(languages)}]\n---\n# Tiny\n")
    return folder


def hub_bundle(name):
    """Skips the test if the hub cannot be reached and its cache lacks the files."""
    from app.encoders.assembly import assemble
    from app.encoders.sources import HubUnreachable, open_source

    try:
        return assemble(open_source(name), None)
    except HubUnreachable as problem:
        pytest.skip(problem.detail)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of an English encoder named "tiny". Do not change it."""
    return write_encoder(tmp_path_factory.mktemp("encoders") / "tiny")


@pytest.fixture(scope="session")
def english_encoder():
    """The name of the real default, whose files are then in the hub's cache."""
    hub_bundle(ENGLISH_ENCODER)
    return ENGLISH_ENCODER
