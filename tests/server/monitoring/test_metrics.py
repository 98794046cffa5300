from tests.support.api import ok
from tests.support.models import infer, topics
from tests.support.operating import scrape
from tests.support.tickets import TICKETS

INFER = {"method": "POST", "route": "/v1/models/{model_id}/infer"}


def test_requests_the_cache_and_jobs_are_counted(start_api):
    api = start_api()
    corpus_id = api.upload(TICKETS)
    model_id = api.train(corpus_id, 3)
    for _ in range(3):
        infer(api, model_id, "password")
    api.post("/v1/models/absent/infer", json={"documents": []})
    topics(api, model_id)  # small inferences may not ask the cache at all
    body = {"corpus_id": corpus_id, "n_topics": 2}
    jobs = [ok(api.post("/v1/models", json=body))["job_id"] for _ in range(3)]
    ok(api.post(f"/v1/jobs/{jobs[0]}/cancel"))

    value = scrape(api)
    assert value("slda_http_requests_total", **INFER, status="200") == 3
    assert value("slda_http_requests_total", **INFER, status="404") == 1
    assert value("slda_http_request_duration_seconds_bucket", **INFER, le="+Inf") == 4
    assert value("slda_http_request_duration_seconds_sum", **INFER) > 0
    assert value("slda_cache_hits_total") == api.context.cache.usage().hits > 0
    assert value("slda_cache_misses_total") == api.context.cache.usage().misses > 0
    assert value("slda_cache_bytes") == api.context.cache.usage().nbytes
    assert value("slda_job_queue_depth") == 2
    assert value("slda_job_queue_age_seconds") > 0
    assert value("slda_jobs", kind="train", status="succeeded") == 1
    assert value("slda_jobs", kind="train", status="canceled") == 1
    assert value("slda_database_up") == 1
    assert scrape(api)("slda_cache_hits_total") == value("slda_cache_hits_total")


def test_callers_cannot_make_new_series(sqlite_api):
    for n in range(5):
        sqlite_api.get(f"/made-up-{n}")
        sqlite_api.get(f"/v1/jobs/made-up-{n}")
    sqlite_api.request("PROPFIND", "/v1/jobs")
    assert "made-up" not in sqlite_api.get("/metrics").text
    value = scrape(sqlite_api)
    assert value("slda_http_requests_total", route="unmatched") == 6
    assert value("slda_http_requests_total", method="OTHER") == 1
