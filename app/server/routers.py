"""Every router, in the order in which requests are matched against them."""

from app.analysis.documents import router as documents
from app.analysis.routes import router as findings
from app.analysis.similar import router as similar
from app.analysis.topics import router as topics
from app.analysis.trends import router as trends
from app.codebook.routes import router as codebooks
from app.corpora.routes import router as corpora
from app.editing.history import router as history
from app.editing.routes import router as edits
from app.erasure.routes import router as erasure
from app.exports.bundle import router as bundle
from app.exports.report.routes import router as reports
from app.exports.rows import router as exports
from app.inference.routes import router as inference
from app.jobs.routes import router as jobs
from app.models.aliases import router as aliases
from app.models.map import router as topic_map
from app.models.routes import router as models
from app.models.transfer import router as transfer
from app.server.keys.routes import router as keys
from app.tagging.batches import router as batches
from app.training.searches.routes import router as searches
from app.watches.routes import router as watches

# Inference is first because it gets nearly all the requests.
ROUTERS = [
    inference,
    corpora,
    erasure,
    models,
    codebooks,
    transfer,
    edits,
    history,
    topics,
    topic_map,
    documents,
    similar,
    trends,
    exports,
    findings,
    reports,
    bundle,
    batches,
    searches,
    aliases,
    watches,
    jobs,
    keys,
]
