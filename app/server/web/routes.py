"""Serves the web pages. They are static files that use the API like any other client."""

import hashlib
from pathlib import Path

from fastapi import FastAPI, Request, Response

from app.core.errors import Problem, quoted
from app.http.access import STATIC_FILES, Access

STATIC = Path(__file__).with_name("static")

# Not from `mimetypes`, which some systems set up to call a script plain text.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Cache-Control": "no-cache",  # kept, but checked before each use, so an upgrade shows at once
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def add_pages(app: FastAPI) -> None:
    """Serve the pages at `/` and their files under `/static/`. Neither holds any data."""
    files = {
        path.relative_to(STATIC).as_posix(): path
        for path in STATIC.rglob("*")
        if path.suffix in _MEDIA_TYPES
    }
    shell = files.pop("index.html")

    @Access(None, lane=None)
    def page(request: Request) -> Response:
        return _file_reply(request, shell)

    @STATIC_FILES
    def static_file(request: Request, name: str) -> Response:
        if name not in files:
            raise Problem("not_found", f"The pages have no file {quoted(name)}.")
        return _file_reply(request, files[name])

    for path, endpoint in (("/", page), ("/static/{name:path}", static_file)):
        app.add_api_route(path, endpoint, methods=["GET", "HEAD"], include_in_schema=False)


def _file_reply(request: Request, path: Path) -> Response:
    # The tag follows the content: wheels and images give every release's files the same date.
    content = path.read_bytes()
    tag = f'"{hashlib.blake2b(content, digest_size=12).hexdigest()}"'
    headers = _HEADERS | {"ETag": tag}
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[path.suffix])
