"""The OpenAPI document: FastAPI's own, with our error shape in place of its default."""

from typing import Any

from app.core.errors import ProblemDetails
from app.http.pending import PENDING
from app.http.problems import MEDIA_TYPE

DESCRIPTION = """\
Upload a corpus, train a sparse LDA model on it, then get each new document's topics, with every
word labelled *slab* (it carries the topic) or *spike* (it does not).

The examples run as they stand, from the top down, on a service started with `slda serve --demo`.
It holds made-up support tickets as the corpus `cor_demo`, and their model under the alias `demo`.
To follow your own data, put in their place the `id` that the upload and the training give. Where an
id has no example, paste one from an earlier reply.

Sets of values (statuses, labels, error codes) may grow, and replies may gain fields.
"""

# The order of the work, which is not the order in which routes are matched. Other sections follow.
_FIRST_SECTIONS = ("Corpora", "Models", "Topics", "Inference")


def order_sections(document: dict[str, Any]) -> dict[str, Any]:
    operations = (operation for path in document["paths"].values() for operation in path.values())
    tags = (tag for operation in operations for tag in operation["tags"])
    document["tags"] = [{"name": name} for name in dict.fromkeys((*_FIRST_SECTIONS, *tags))]
    return document


def describe_problems(document: dict[str, Any]) -> dict[str, Any]:
    schemas = document.setdefault("components", {}).setdefault("schemas", {})
    schemas.pop("HTTPValidationError", None)
    schemas.pop("ValidationError", None)
    problem = ProblemDetails.model_json_schema(ref_template="#/components/schemas/{model}")
    schemas |= problem.pop("$defs") | {"ProblemDetails": problem}
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}}
    reply = {"application/json": {"schema": {"$ref": "#/components/schemas/PendingReply"}}}
    pending = {"description": PENDING[202]["description"], "content": reply}
    for operations in document["paths"].values():
        for operation in operations.values():
            responses = operation["responses"]
            responses.pop("422", None)
            if any(each["name"] == "latest" for each in operation.get("parameters", ())):
                responses["202"] = pending  # Appended rows may still be being tagged.
            responses["4XX"] = {"description": "The request is refused.", "content": content}
            responses["5XX"] = {"description": "The service cannot answer.", "content": content}
    return document
