import re

import pytest

from app.server.web.routes import STATIC
from tests.support.api import ok, problem


@pytest.mark.quick
def test_the_shell_allows_nothing_from_elsewhere_and_no_inline_code(sqlite_api):
    reply = sqlite_api.get("/")
    assert reply.headers["content-type"] == "text/html; charset=utf-8"
    policy = reply.headers["content-security-policy"]
    assert policy.startswith("default-src 'none';")
    assert set(re.findall(r"'[^']+'|\*|\w+:", policy)) == {"'none'", "'self'", "'script'"}


@pytest.mark.quick
def test_every_file_is_served_with_its_type(sqlite_api):
    types = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
    files = [path for path in STATIC.rglob("*.*") if path.name != "index.html"]
    assert files
    for path in files:
        reply = sqlite_api.get(f"/static/{path.relative_to(STATIC).as_posix()}")
        assert reply.content == path.read_bytes()
        assert reply.headers["content-type"].startswith(types[path.suffix])


@pytest.mark.quick
def test_a_kept_file_is_checked_against_its_content(sqlite_api):
    first = sqlite_api.get("/static/main.js")
    assert first.headers["cache-control"] == "no-cache"
    kept = {"If-None-Match": f"W/{first.headers['etag']}"}  # as a compressing gateway rewrites it
    assert sqlite_api.get("/static/main.js", headers=kept).status_code == 304
    assert sqlite_api.get("/static/core/api.js", headers=kept).status_code == 200


@pytest.mark.quick
@pytest.mark.parametrize("name", ["missing.js", "core", "%2e%2e/routes.py", "%00"])
def test_only_the_pages_own_files_are_served(sqlite_api, name):
    problem(sqlite_api.get(f"/static/{name}"), 404, "not_found")


@pytest.mark.quick
def test_the_pages_are_no_part_of_the_api(sqlite_api):
    paths = ok(sqlite_api.get("/openapi.json"))["paths"]
    assert [path for path in paths if path == "/" or path.startswith("/static")] == []
