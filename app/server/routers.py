"""Every router, in the order in which requests are matched against them."""

from app.aliases.routes import router as aliases
from app.batches.routes import router as batches
from app.corpora.routes import router as corpora
from app.exploring.routes import router as exploring
from app.exports.routes import router as exports
from app.inference.routes import router as inference
from app.jobs.routes import router as jobs
from app.models.routes import router as models
from app.searches.routes import router as searches
from app.topic_map.routes import router as topic_map
from app.topics.routes import router as topics

# Inference is first because it gets nearly all the requests.
ROUTERS = [
    inference,
    corpora,
    models,
    topics,
    topic_map,
    exploring,
    exports,
    batches,
    searches,
    aliases,
    jobs,
]
