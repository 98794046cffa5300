"""The OpenAPI document: FastAPI's own, with our error shape in place of its default."""

from typing import Any

from app.core.errors import ProblemDetails
from app.http.problems import MEDIA_TYPE

DESCRIPTION = """\
Upload a corpus, train a sparse LDA model on it, then get each new document's topics, with every
word labelled *slab* (it carries the topic) or *spike* (it does not).

The examples run as they stand on a service started with `slda serve --demo`, whose model has the
alias `demo`. Sets of values (statuses, labels, error codes) may grow, and replies may gain fields.
"""


def describe_problems(document: dict[str, Any]) -> dict[str, Any]:
    schemas = document.setdefault("components", {}).setdefault("schemas", {})
    schemas.pop("HTTPValidationError", None)
    schemas.pop("ValidationError", None)
    schemas["ProblemDetails"] = ProblemDetails.model_json_schema()
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}}
    for operations in document["paths"].values():
        for operation in operations.values():
            responses = operation["responses"]
            responses.pop("422", None)
            responses["4XX"] = {"description": "The request is refused.", "content": content}
            responses["5XX"] = {"description": "The service cannot answer.", "content": content}
    return document
