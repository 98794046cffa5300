"""Named arrays, from safetensors and ONNX files."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

_TYPES = {"F32": "<f4", "F16": "<f2", "I16": "<i2", "I8": "|i1"}


def read_header(data: bytes) -> tuple[dict[str, Any], int]:
    """Safetensors: the header's length in 8 bytes, the header as JSON, then the numbers."""
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    return {_usual_name(name): entry for name, entry in header.items()}, start


def read_safetensors(data: bytes) -> Arrays:
    """Views of the data, without the tensors of types that no weight has."""
    (header, start), arrays = read_header(data), {}
    for name, entry in header.items():
        if (kind := entry.get("dtype")) in (*_TYPES, "BF16"):
            begin, end = entry["data_offsets"]
            array = np.frombuffer(
                memoryview(data)[start + begin : start + end], _TYPES.get(kind, "<u2")
            )
            if kind == "BF16":  # the upper half of a float32
                array = (array.astype("<u4") << 16).view("<f4")
            arrays[name] = array.reshape(entry["shape"])
    return arrays


def write_safetensors(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """The bytes are hashed, so they must not depend on a library's version."""
    kinds = {code: kind for kind, code in _TYPES.items()}
    header, size = {}, 0
    for name, array in arrays.items():
        offsets = [size, size := size + array.nbytes]
        header[name] = {
            "dtype": kinds[array.dtype.str],
            "shape": array.shape,
            "data_offsets": offsets,
        }
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return b"".join(
        [len(text).to_bytes(8, "little"), text, *(a.tobytes() for a in arrays.values())]
    )


def read_onnx(data: bytes) -> Arrays:
    """PyTorch's export leaves a dense layer's matrix nameless, so it is found from its bias."""
    from onnx import TensorProto, load_from_string, numpy_helper  # slow to import

    graph = load_from_string(data).graph
    arrays = {
        tensor.name: numpy_helper.to_array(tensor)
        for tensor in graph.initializer
        if tensor.data_location != TensorProto.EXTERNAL
    }
    matrices = {node.output[0]: node.input[1] for node in graph.node if node.op_type == "MatMul"}
    for node in graph.node:
        if node.op_type == "Add":
            for bias, product in (node.input, reversed(node.input)):
                if bias.endswith(".bias") and matrices.get(product) in arrays:
                    arrays[bias.removesuffix("bias") + "weight"] = arrays[matrices[product]].T
    return {_usual_name(name): array for name, array in arrays.items()}


def _usual_name(name: str) -> str:
    """Checkpoints with a task's head have a prefix, and the oldest have TensorFlow's names."""
    return name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias")
