"""The ONNX graph of a BERT (Devlin et al., 2019) that is published as safetensors only.

The graph holds no weights: it points at their places in the safetensors file. Its bytes are part of
an encoder's hash, so after any change here, older model files name an encoder that cannot be built.
"""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from app.encoders.identity import WEIGHTS
from app.encoders.sources import Unusable
from app.encoders.tensors import read_header

_TYPES = {"F32": TensorProto.FLOAT, "F16": TensorProto.FLOAT16, "BF16": TensorProto.BFLOAT16}
_SUPPORTED = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}
_IR_VERSION, _OPSET = 9, 20


def build_graph(config: dict[str, Any], weights: bytes) -> bytes:
    """From `input_ids` (texts x tokens, with no padding) to texts x tokens x hidden size."""
    for key, supported in _SUPPORTED.items():
        if config.get(key, supported) != supported:
            raise Unusable(
                f"it has no ONNX file, and its {key} is {config[key]!r}, not {supported!r}"
            )
    bert = _Bert(config, weights)
    states = bert.embed("input_ids")
    for layer in range(config["num_hidden_layers"]):
        states = bert.layer(states, f"encoder.layer.{layer}")
    shape = ["texts", "tokens", config["hidden_size"]]
    graph = helper.make_graph(
        bert.nodes,
        "bert",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, shape[:2])],
        [helper.make_tensor_value_info(states, TensorProto.FLOAT, shape)],
        bert.tensors,
    )
    model = helper.make_model(
        graph, ir_version=_IR_VERSION, opset_imports=[helper.make_opsetid("", _OPSET)]
    )
    return bytes(model.SerializeToString(deterministic=True))


class _Bert:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, config: dict[str, Any], weights: bytes) -> None:
        self.nodes: list[NodeProto] = []
        self.tensors: list[TensorProto] = []
        self._width, self._n_heads = config["hidden_size"], config["num_attention_heads"]
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        try:
            self._header, self._start = read_header(weights)
        except ValueError as error:
            raise Unusable(f"its {WEIGHTS} is not a safetensors file") from error

    def embed(self, ids: str) -> str:
        words, types, positions = (
            self._weight(f"embeddings.{kind}_embeddings.weight")
            for kind in ("word", "token_type", "position")
        )
        n_tokens = self._node("Shape", ids, start=1)
        states = self._node("Gather", words, ids)
        states = self._node("Add", states, self._node("Gather", types, self._constant(0)))
        places = self._node("Slice", positions, self._constant([0]), n_tokens)
        return self._add_and_norm(states, places, "embeddings")

    def layer(self, states: str, name: str) -> str:
        attended = self._attend(states, f"{name}.attention.self")
        attended = self._dense(attended, f"{name}.attention.output.dense")
        states = self._add_and_norm(attended, states, f"{name}.attention.output")
        wide = self._node("Gelu", self._dense(states, f"{name}.intermediate.dense"))
        narrow = self._dense(wide, f"{name}.output.dense")
        return self._add_and_norm(narrow, states, f"{name}.output")

    def _attend(self, states: str, name: str) -> str:
        head_width = self._width // self._n_heads

        def heads(part: str, order: list[int]) -> str:
            shape = self._constant([0, 0, self._n_heads, head_width])
            split = self._node("Reshape", self._dense(states, f"{name}.{part}"), shape)
            return self._node("Transpose", split, perm=order)

        scores = self._node("MatMul", heads("query", [0, 2, 1, 3]), heads("key", [0, 2, 3, 1]))
        scores = self._node("Div", scores, self._constant(head_width**0.5, np.float32))
        mixed = self._node("MatMul", self._node("Softmax", scores), heads("value", [0, 2, 1, 3]))
        mixed = self._node("Transpose", mixed, perm=[0, 2, 1, 3])
        return self._node("Reshape", mixed, self._constant([0, 0, self._width]))

    def _dense(self, states: str, name: str) -> str:
        matrix = self._node("Transpose", self._weight(f"{name}.weight"))
        return self._node("Add", self._node("MatMul", states, matrix), self._weight(f"{name}.bias"))

    def _add_and_norm(self, first: str, second: str, name: str) -> str:
        scale, bias = (self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        total = self._node("Add", first, second)
        return self._node("LayerNormalization", total, scale, bias, epsilon=self._epsilon)

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def _constant(self, value: Any, dtype: type[np.generic] = np.int64) -> str:
        name = f"constant{len(self.tensors)}"
        self.tensors.append(numpy_helper.from_array(np.array(value, dtype), name))
        return name

    def _weight(self, name: str) -> str:
        entry = self._header.get(name)
        if entry is None or entry["dtype"] not in _TYPES:
            raise Unusable(f"its {WEIGHTS} has no floating-point tensor {name}")
        begin, end = entry["data_offsets"]
        tensor = TensorProto(
            name=name,
            dims=entry["shape"],
            data_type=_TYPES[entry["dtype"]],
            data_location=TensorProto.EXTERNAL,
        )
        place = {"location": WEIGHTS, "offset": self._start + begin, "length": end - begin}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self.tensors.append(tensor)
        return name if entry["dtype"] == "F32" else self._node("Cast", name, to=TensorProto.FLOAT)
