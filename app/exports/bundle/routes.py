from typing import Annotated

from fastapi import Query, Response

from app.exports.bundle.service import bundle
from app.http.download import documented
from app.http.pending import PENDING
from app.http.routing import Ctx, api_router
from app.models.routes import ModelReference
from app.tagging.tagging import Latest, model_tagging

router = api_router("Exports")


@router.get(
    "/models/{model_id}/bundle", response_class=Response, responses=documented("zip") | PENDING
)
def export_bundle(
    context: Ctx, model_id: ModelReference, latest: Annotated[Latest, Query()] = True
) -> Response:
    """A zip for pandas, R and pyLDAvis, with a row for each document of the corpus.

    It has the full document-topic, topic-word and document-term matrices, the vocabulary, ids and
    metadata, settings, versions and a methods paragraph. Its `README.md` describes each file.
    """
    return bundle(model_tagging(context, model_id, latest=latest))
