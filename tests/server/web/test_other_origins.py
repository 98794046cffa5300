"""What a page on another allowed origin can read of a reply."""

from tests.support.api import ok, serve
from tests.support.tickets import TICKETS

READ_HEADERS = "async (url) => [...(await fetch(url)).headers.keys()]"


def test_every_header_of_the_api_is_exposed(tab, tmp_path):
    with serve(f"sqlite:///{tmp_path}/slda.db", cors_origins="*") as api:
        # A sheet cannot hold this cell, so the download has a warning.
        corpus = api.upload([*TICKETS, {"text": "parcel " * 5000}])
        url = f"{api.url}/v1/models/{api.train(corpus, 3)}/assignments?format=xlsx"
        tab.goto(api.url.replace("127.0.0.1", "localhost") + "/healthz")
        seen = set(tab.evaluate(READ_HEADERS, url))
        assert {"slda-model-id", "slda-warnings", "content-disposition", "x-request-id"} <= seen

        exposed = api.get(url, headers={"Origin": "https://app.example"}).headers
        documented = {
            name
            for operations in ok(api.get("/openapi.json"))["paths"].values()
            for operation in operations.values()
            for reply in operation["responses"].values()
            for name in reply.get("headers", ())
        }
        assert set() < documented <= set(exposed["access-control-expose-headers"].split(", "))
