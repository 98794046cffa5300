"""The upload routes stream their bodies, so FastAPI cannot describe them. This does."""

from typing import Any

from app.corpora.schemas import JsonFields, UploadFields
from app.http.schemas import DocumentObject

_FILE = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
_EXAMPLE = {
    "documents": [
        "The parcel has not arrived, and tracking shows nothing.",
        "The courier left my parcel at the wrong address.",
        "Tracking says that the courier has had my parcel for a week.",
        "I forgot my password and cannot sign in.",
        "The link to reset my password has expired.",
        "My discount code does not work at checkout.",
        "Checkout says that the discount code has expired.",
        "The lamp arrived broken, in a crushed box.",
        "The box was torn and the vase is broken.",
        "Please cancel my subscription.",
        "My subscription renewed, but I wanted to cancel it.",
        "Where is my refund? The payment was taken twice.",
        {
            "text": "I was charged twice. Please refund the second payment.",
            "date": "2025-12-31",
            "metadata": {"channel": "email"},
        },
    ]
}


def upload_bodies(name: str | None = None) -> dict[str, Any]:
    example = ({"name": name} if name else {}) | _EXAMPLE
    content = {
        "application/json": {"schema": _json_schema(), "example": example},
        "multipart/form-data": {"schema": _form_schema()},
    }
    return {"requestBody": {"required": True, "content": content}}


def _json_schema() -> dict[str, Any]:
    documents = {
        "type": "array",
        "minItems": 1,
        "items": {"anyOf": [{"type": "string"}, DocumentObject.model_json_schema()]},
        "description": "Each a string or an object. Missing ids are generated.",
    }
    properties = {"documents": documents, **JsonFields.model_json_schema()["properties"]}
    return _object("JsonUpload", properties, "documents")


def _form_schema() -> dict[str, Any]:
    files = {
        "file": {"type": "array", "minItems": 1, "items": _FILE, "description": "One or more."},
        "vocabulary": {**_FILE, "description": "For count formats: the words, one a line."},
    }
    fields = UploadFields.model_json_schema()["properties"]
    return _object("FileUpload", files | {k: _form_field(v) for k, v in fields.items()}, "file")


def _form_field(schema: dict[str, Any]) -> dict[str, Any]:
    """A form says null with an empty value. Without a default, the docs page sends "string"."""
    if "anyOf" not in schema:
        return schema
    given, description = schema["anyOf"][0], schema.get("description", "")
    if given["type"] == "array":
        return {**given, "description": description, "default": []}
    empty = {"type": "string", "const": ""}
    return {"anyOf": [given, empty], "description": description, "default": ""}


def _object(title: str, properties: dict[str, Any], required: str) -> dict[str, Any]:
    return {
        "title": title,
        "type": "object",
        "properties": properties,
        "required": [required],
        "additionalProperties": False,
    }
