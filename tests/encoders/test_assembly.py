"""Folders as people save them, and the graph that is built for a BERT."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from scipy.special import erf, softmax

from app.encoders.assembly import assemble, try_out
from app.encoders.encoder import Encoder
from app.encoders.sources import HubUnreachable, Unusable, open_source, read_languages
from tests.support import encoders
from tests.support.encoders import bert_weights, hub_bundle, safetensors, vocabulary, write_encoder

TEXT = "my card was charged twice"


@pytest.fixture
def folder(tmp_path):
    return write_encoder(tmp_path / "mine")


def bundle_of(folder):
    return assemble(open_source(str(folder)), None)


def vector_of(folder):
    return try_out(bundle_of(folder)).encode([TEXT])[0]


def reference_states():
    """BERT in NumPy."""
    tokens = vocabulary()
    ids = [tokens[word] for word in ["[CLS]", *TEXT.split(), "[SEP]"]]
    weights = bert_weights(len(tokens))

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": ids, "position": range(len(ids)), "token_type": 0}
    x = sum(weights[f"embeddings.{kind}_embeddings.weight"][at] for kind, at in rows.items())
    x = norm(x, "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(encoders.N_LAYERS)):
        parts = [dense(x, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = zip(*(np.hsplit(part, encoders.N_HEADS) for part in parts), strict=True)
        mixed = np.hstack([softmax(q @ k.T / q.shape[1] ** 0.5, axis=1) @ v for q, k, v in heads])
        x = norm(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = dense(x, f"{layer}.intermediate.dense")
        wide = wide * (1 + erf(wide / 2**0.5)) / 2
        x = norm(x + dense(wide, f"{layer}.output.dense"), f"{layer}.output")
    return x


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({"pooling_mode_mean_tokens": True}, lambda x: x.mean(axis=0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda x: x[0]),
        ({"pooling_mode": "max"}, lambda x: x.max(axis=0)),
    ],
)
def test_a_folder_is_read_as_bert_with_its_own_pooling(folder, config, pool):
    (folder / "1_Pooling/config.json").write_text(json.dumps(config))
    expected = pool(reference_states())
    np.testing.assert_allclose(vector_of(folder), expected / np.linalg.norm(expected), atol=1e-5)


def test_the_built_graph_agrees_with_the_published_one(english_encoder):
    try:
        built = Encoder(assemble(open_source("sentence-transformers/all-MiniLM-L6-v2"), None))
    except HubUnreachable as problem:
        pytest.skip(problem.detail)
    texts = [TEXT, "", "Where is my parcel? " * 40]
    published = Encoder(hub_bundle(english_encoder))
    np.testing.assert_allclose(built.encode(texts), published.encode(texts), atol=1e-6)


def test_half_precision_and_older_names_are_read(folder):
    expected = vector_of(folder)
    weights = {
        "bert." + name.replace("Norm.weight", "Norm.gamma"): array.astype(np.float16)
        for name, array in bert_weights(len(vocabulary())).items()
    }
    (folder / "model.safetensors").write_bytes(safetensors(weights))
    np.testing.assert_allclose(vector_of(folder), expected, atol=2e-3)


def test_the_hash_covers_what_decides_a_vector_and_nothing_else(folder, tmp_path):
    hashes = [bundle_of(folder).sha256()]
    assert bundle_of(write_encoder(tmp_path / "other", languages=["de"])).sha256() == hashes[0]
    config, tokenizer = ((folder / name).read_text() for name in ("config.json", "tokenizer.json"))
    for path, content in [
        ("1_Pooling/config.json", b'{"pooling_mode": "cls"}'),
        ("sentence_bert_config.json", b'{"max_seq_length": 64}'),
        ("sentence_bert_config.json", b'{"max_seq_length": 64, "do_lower_case": true}'),
        ("config.json", json.dumps(json.loads(config) | {"num_attention_heads": 2}).encode()),
        ("tokenizer.json", tokenizer.replace("parcel", "packet").encode()),
        ("model.safetensors", safetensors(bert_weights(len(vocabulary()), seed=1))),
    ]:
        (folder / path).write_bytes(content)
        hashes.append(bundle_of(folder).sha256())
    assert len(set(hashes)) == len(hashes)


def test_hashes_stay_as_model_files_have_them(folder):
    zeros = {name: np.zeros_like(array) for name, array in bert_weights(len(vocabulary())).items()}
    (folder / "model.safetensors").write_bytes(safetensors(zeros))
    (folder / "tokenizer.json").write_text("{}")
    assert (
        bundle_of(folder).sha256()
        == "b419a7ddf504bddf4597ce2e0269cd3e75f928050fc95bab75bf2d2c50dadaf3"
    )


def test_the_hash_of_the_default_stays_as_model_files_have_it(english_encoder):
    expected = "88ebbf7d2bfaa3482e3a41a722e3db6bef75162e54afef0c34b5fdeb3512b914"
    assert hub_bundle(english_encoder).sha256() == expected


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("tokenizer.json", None, "no tokenizer.json"),
        ("tokenizer.json", "{}", "does not run"),
        ("model.safetensors", None, "none of onnx/model.onnx"),
        ("model.safetensors", "version https://git-lfs", "not a safetensors file"),
        ("model.onnx", "version https://git-lfs", "does not run"),
        ("config.json", "{", "config.json is not JSON"),
        ("config.json", "{}", "hidden_size"),
        ("config.json", '{"model_type": "mpnet"}', "'mpnet', not 'bert'"),
        ("modules.json", '[{"type": "sentence_transformers.models.Dense"}]', "Dense module"),
        ("1_Pooling/config.json", '{"pooling_mode_lasttoken": true}', "'lasttoken'"),
    ],
)
def test_what_cannot_be_used_is_refused_with_its_cause(folder, path, content, cause):
    (folder / path).unlink(missing_ok=True)
    if content:
        (folder / path).write_text(content)
    with pytest.raises(Unusable, match=cause):
        vector_of(folder)


def test_a_quantized_graph_is_refused(folder):
    table = np.random.default_rng(0).normal(size=(len(vocabulary()), 8)).astype(np.float32)
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["table", "input_ids"], ["exact"]),
            helper.make_node("DynamicQuantizeLinear", ["exact"], ["small", "scale", "zero"]),
            helper.make_node("DequantizeLinear", ["small", "scale", "zero"], ["states"]),
        ],
        "quantized",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, ["texts", "tokens", 8])],
        [numpy_helper.from_array(table, "table")],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 20)])
    onnx.save(model, folder / "model.onnx")
    with pytest.raises(Unusable, match="depends on its batch"):
        vector_of(folder)


@pytest.mark.parametrize(
    ("card", "languages"),
    [
        ("---\nlanguage: en\n---\n", ["en"]),
        ("\ufeff---\r\nlanguage:\r\n- no\r\n- pt-BR\r\n---\r\n", ["no", "pt"]),
        ("---\nlanguage: [multilingual, de]\nlanguage_bcp47: [zh-cn]\n---\n", ["de", "zh"]),
        ("---\nlanguage: multilingual\n---\n", None),
        ("---\nlanguage: [\n---\n", None),
        ("# Mine\n---\nlanguage: en\n", None),
    ],
)
def test_languages_come_from_the_model_card(folder, card, languages):
    (folder / "README.md").write_bytes(card.encode())
    assert read_languages(open_source(str(folder))) == languages
