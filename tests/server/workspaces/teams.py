"""Two teams on one service, each with one of everything."""

from contextlib import contextmanager

from app.http.access import KeyScope
from app.server.demo.tickets import SUBJECTS, make_tickets
from app.server.keys.service import create_key
from tests.support.api import Api, ok
from tests.support.operating import bearer

N_TICKETS = 240


@contextmanager
def member(api, workspace, scope=KeyScope.WRITE):
    with Api(api.url, api.context.within(workspace)) as client:
        client.headers.update(bearer(create_key(api.context.db, "test", scope, workspace)[1]))
        yield client


def furnish(team, word):
    """The ids of what it makes. Its rows are like the demo's, so that the examples suit them."""
    tickets = list(make_tickets())
    documents = [
        {
            "id": f"T-{number}",
            "text": f"{ticket.text} {word}",
            "date": ticket.date.isoformat(),
            "metadata": {n: getattr(ticket, n) for n in ("channel", "plan", "satisfaction")},
        }
        for number, ticket in enumerate(tickets[:: len(tickets) // N_TICKETS], 1001)
    ]
    corpus_id = team.upload(documents, name=word)
    model_id = team.train(corpus_id, len(SUBJECTS), name=word, effort=0.1)
    batch = ok(team.post(f"/v1/models/{model_id}/batches", json={"corpus_id": corpus_id}))
    team.run_jobs()
    for alias in ("live", word):
        ok(team.put(f"/v1/aliases/{alias}", json={"model_id": model_id}))
    search = ok(team.post("/v1/searches", json={"corpus_id": corpus_id, "n_topics": [2, 3]}))
    return {
        "corpus_id": corpus_id,
        "model_id": model_id,
        "batch_id": batch["id"],
        "search_id": search["id"],
        "job_id": search["job_id"],  # still queued, so that it could be canceled
        "name": word,
    }
