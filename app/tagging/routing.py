"""Serves a model's own rows and a batch's rows from one handler."""

from collections.abc import Callable
from typing import Annotated, Any, get_type_hints

from fastapi import APIRouter, Query

from app.http.routing import Ctx
from app.models.routes import ModelReference
from app.tagging.filters import TaggingQuery
from app.tagging.tagging import Tagging, batch_tagging, model_tagging

Handler = Callable[[Tagging, Any], Any]


def tagging_route(router: APIRouter, path: str, **options: Any) -> Callable[[Handler], Handler]:
    """Adds GET `/models/{model_id}` + `path` and GET `/batches/{batch_id}` + `path`.

    The handler takes `tagging`, and `query`, whose type is a subclass of `TaggingQuery`.
    """

    def add(handler: Handler) -> Handler:
        def of_model(context: Ctx, model_id: ModelReference, query: TaggingQuery) -> Any:
            return handler(model_tagging(context, model_id, latest=query.latest), query)

        def of_batch(context: Ctx, batch_id: str, query: TaggingQuery) -> Any:
            return handler(batch_tagging(context, batch_id, latest=query.latest), query)

        hints = get_type_hints(handler)
        query_type = hints["query"]
        types = {"query": Annotated[query_type, Query()], "return": hints["return"]}
        for owner, endpoint, name in (
            ("/models/{model_id}", of_model, handler.__name__),
            ("/batches/{batch_id}", of_batch, f"{handler.__name__}_of_batch"),
        ):
            endpoint.__annotations__.update(types)
            endpoint.__doc__ = handler.__doc__
            router.get(owner + path, name=name, **options)(endpoint)
        return handler

    return add
