"""Requests that schemathesis derives from the OpenAPI document, valid and not, for every route."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.api import ok
from tests.support.streams import raise_alert
from tests.support.tickets import TICKETS

N_EXAMPLES = 8  # for each route, on each database
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


def real_ids(api):
    """Made-up ids would only ever find the 404s."""
    dated = [ticket | {"date": f"2024-{n % 12 + 1:02}-01"} for n, ticket in enumerate(TICKETS)]
    corpus_id = api.upload(dated)
    model_id = api.train(corpus_id, 3)
    batch = ok(api.post(f"/v1/models/{model_id}/batches", json={"corpus_id": corpus_id}))
    search = ok(api.post("/v1/searches", json={"corpus_id": corpus_id, "n_topics": [2, 3]}))
    ok(api.put("/v1/aliases/live", json={"model_id": model_id}))
    api.run_jobs()
    return {
        "corpus_id": corpus_id,
        "model_id": model_id,
        "batch_id": batch["id"],
        "search_id": search["id"],
        "job_id": batch["job_id"],
        "document_id": TICKETS[0]["id"],
        "topic": 1,
        "name": "live",
        **raise_alert(api, model_id),
    }


def fuzz(operation, ids, statuses):
    @settings(max_examples=N_EXAMPLES, phases=[Phase.generate], suppress_health_check=HealthCheck)
    @given(st.data())
    def check(data):
        mode = data.draw(st.sampled_from([GenerationMode.POSITIVE, GenerationMode.NEGATIVE]))
        case = data.draw(operation.as_strategy(generation_mode=mode))
        if not data.draw(st.sampled_from([False, False, False, True])):
            for part in (case.path_parameters, case.body):
                if isinstance(part, dict):
                    part.update({name: ids[name] for name in part.keys() & ids.keys()})
        statuses.add(case.call_and_validate(checks=CHECKS).status_code)

    check()


@pytest.mark.slow
def test_no_500_and_no_reply_that_breaks_the_schema(api):
    ids = real_ids(api)
    schema = schemathesis.openapi.from_url(f"{api.url}/openapi.json")
    operations = [result.ok() for result in schema.get_all_operations()]
    succeeded = []
    for operation in sorted(operations, key=lambda operation: operation.method == "delete"):
        fuzz(operation, ids, statuses := set())
        succeeded.append(min(statuses) < 300)
    assert sum(succeeded) > 0.75 * len(operations)
