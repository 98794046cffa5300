"""Writes the client's reply types from the service's OpenAPI document. Run it with `make types`."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from datamodel_code_generator import DataModelType, InputFileType, PythonVersion, generate
from datamodel_code_generator.format import Formatter

from app.core.settings import Settings
from app.server.main import create_app

TARGET = Path(__file__).parent.parent / "slda_client" / "replies.py"

_HEADER = '''"""What the service answers. Its page `/docs` describes each field.

Statuses, labels and codes are plain strings, and unknown fields are kept, so that this client
also reads the replies of later services. `make types` writes this file, so do not edit it.
"""'''
# A type has its schema's name without "Reply", unless it is listed here.
_NAMES = {
    "CompareReply": "Comparison",
    "Comparison": "TopicDifference",
    "DocumentReply": "StoredDocument",
    "EncoderId": "Encoder",
    "EvaluateReply": "Evaluation",
    "InferReply": "Inference",
    "LabelledToken": "Token",
    "MapReply": "TopicMap",
    "Point": "SearchPoint",
    "ProblemDetails": "Problem",
    "TopicChange-Output": "TopicChange",
    "TopicReply": "TopicOfModel",
}
# The client gives these as dicts, most of which can be sent back as options.
_DICTS = {"Code", "Counts", "Preprocessing", "ReadAs", "SearchTopic", "SeedTopic"}
# Fields that many types have. A type derives from the last of these whose fields it has.
_SHARED = {
    "Warned": "warnings warning_details",
    "OfTaggedRows": "warnings warning_details model_id corpus_id",
    "ListedDocument": "id text truncated date metadata top_topic unsure n_copies",
}
_BASES = {
    "DryRunRow": "StoredDocument",
    "Erasure": "Erasures",
    "TopicOfModel": "Topic",
    "TopicWord": "Word",
    "Upload": "Corpus",
    "Watch": "Warned",  # Its `model_id` may be null.
}
# The client gives their items one by one, or waits for the answer.
_NEVER_RETURNED = ("Page_", "DocumentsPage", "RankedReply", "Pending")
_KEPT_KEYWORDS = ("type", "format", "required", "default")

Schema = dict[str, Any]


def reply_types() -> str:
    with TemporaryDirectory() as folder:
        document = create_app(Settings(data_dir=Path(folder))).openapi()
    schemas: dict[str, Schema] = document["components"]["schemas"]
    paths = (path for name, path in document["paths"].items() if name.startswith("/v1/"))
    waiting = _references([route["responses"] for path in paths for route in path.values()])
    wanted: dict[str, Schema] = {}
    while waiting:
        name = waiting.pop()
        if name not in wanted and name not in _DICTS and "properties" in schemas[name]:
            wanted[name] = _shape(schemas[name], schemas)
            waiting |= _references(schemas[name])
    returned = [name for name in sorted(wanted) if not name.startswith(_NEVER_RETURNED)]
    types = {_name(name): wanted[name] for name in returned}
    assert len(types) == len(returned), "Two names clash."
    _derive(types)
    source = generate(
        json.dumps({"openapi": document["openapi"], "components": {"schemas": types}}),
        input_file_type=InputFileType.OpenAPI,
        output_model_type=DataModelType.PydanticV2BaseModel,
        target_python_version=PythonVersion.PY_311,
        base_class="slda_client._reply._Reply",
        custom_file_header=_HEADER,
        strict_nullable=True,
        formatters=[Formatter.RUFF_CHECK, Formatter.RUFF_FORMAT],
        settings_path=TARGET.parent.parent,
    )
    return f"{str(source).rstrip()}\n"


def _derive(types: dict[str, Schema]) -> None:
    """Gives types their bases, and takes out the fields that they inherit."""
    bases: dict[str, str] = {}
    for base, names in _SHARED.items():
        fields = names.split()
        users = [name for name in types if types[name]["properties"].keys() >= set(fields)]
        shapes = {field: types[users[0]]["properties"][field] for field in fields}
        types[base] = {"type": "object", "properties": shapes, "required": fields}
        bases |= dict.fromkeys(users, base)
    whole = {name: dict(schema["properties"]) for name, schema in types.items()}
    for name, base in (bases | _BASES).items():
        types[name]["allOf"] = [{"$ref": f"#/components/schemas/{base}"}]
        for field, shape in whole[base].items():
            if types[name]["properties"][field] == shape:
                del types[name]["properties"][field]
                types[name]["required"].remove(field)


def _name(schema_name: str) -> str:
    return _NAMES.get(schema_name, schema_name.removesuffix("Reply"))


def _references(part: object) -> set[str]:
    return set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(part)))


def _shape(schema: Schema, schemas: dict[str, Schema]) -> Schema:
    """The schema without its descriptions, bounds and sets of values."""
    if "$ref" in schema:
        [name] = _references(schema["$ref"])
        if name in _DICTS:
            return {"type": "object"}
        if "properties" not in schemas[name]:
            return _shape(schemas[name], schemas)
        return {"$ref": f"#/components/schemas/{_name(name)}"}
    shape = {key: schema[key] for key in _KEPT_KEYWORDS if key in schema}
    if "items" in schema:
        shape["items"] = _shape(schema["items"], schemas)
    if "anyOf" in schema:
        shape["anyOf"] = [_shape(each, schemas) for each in schema["anyOf"]]
    if "properties" in schema:
        shape["properties"] = {k: _shape(v, schemas) for k, v in schema["properties"].items()}
    return shape


if __name__ == "__main__":
    TARGET.write_text(reply_types(), encoding="utf-8")
