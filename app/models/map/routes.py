from app.http.routing import Ctx, api_router
from app.models.map import service
from app.models.map.schemas import MapReply
from app.models.routes import ModelReference

router = api_router("Topics")


@router.get("/models/{model_id}/map")
def get_topic_map(context: Ctx, model_id: ModelReference) -> MapReply:
    """A place for each topic on a plane, near those that share its words, and its neighbours.

    Similarity is the Bhattacharyya coefficient of two topics' whole word distributions. The
    places are for drawing, and may change from one release to the next.
    """
    return service.get_map(context, model_id)
