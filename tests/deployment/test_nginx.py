"""The example configuration, in a real nginx on loopback, in front of a real service."""

import re
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, urljoin

import httpx
import pytest
from playwright.sync_api import expect

from slda_client import Client, ConnectionFailed, SldaError
from tests.server.web.conftest import browser as browser
from tests.server.web.pages import Pages
from tests.support.api import ok, problem
from tests.support.models import infer
from tests.support.operating import bearer, events, raw_request, slda
from tests.support.processes import finished, free_port, server, wait_until
from tests.support.tickets import TICKETS

DEPLOY = Path(__file__).parents[2] / "deploy"
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
SELF_SIGN = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=slda "
    "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
)


@contextmanager
def nginx(folder, upstream_url):
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if program is None:
        pytest.skip("nginx is not installed")
    address, secure = (f"127.0.0.1:{free_port()}" for _ in range(2))
    example = (DEPLOY / "nginx.conf").read_text()
    example, n_listens = re.subn("listen 8080;", f"listen {address};", example)
    example, n_upstreams = re.subn("127.0.0.1:8000;", f"{upstream_url[7:]};", example)
    example = re.sub(r"# (listen|ssl_certificate)", r"\1", example).replace(
        "/etc/slda", str(folder)
    )
    example = example.replace("listen 8443", f"listen {secure}")
    subprocess.run(SELF_SIGN.split(), cwd=folder, check=True, capture_output=True)
    assert (n_listens, n_upstreams) == (1, 1)
    paths = "".join(f"{name}_temp_path {folder}/{name};" for name in TEMPORARY)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr; events {{}}\n"
        f"http {{ access_log off; {paths}\n{example}\n}}"
    )
    with subprocess.Popen([program, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:

        def answers():
            assert process.poll() is None
            with suppress(httpx.TransportError):
                return httpx.get(f"http://{address}/topics/healthz", trust_env=False)

        try:
            wait_until(answers)
            yield f"http://{address}", f"https://{secure}/topics"
        finally:
            process.kill()


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    """A client with a key, whose paths are below the prefix."""
    folder = tmp_path_factory.mktemp("nginx")
    lines = re.findall(r"^SLDA_(\w+)=(.*)", (DEPLOY / "slda.env").read_text(), re.MULTILINE)
    settings = {name.lower(): value for name, value in lines}
    assert settings["auth"] == "keys"
    headers = bearer(slda(folder, "keys", "create").stdout.strip())
    with (
        server(folder, backend="numpy", **settings) as process,
        nginx(folder, process.url) as (origin, secure_url),
        httpx.Client(base_url=f"{origin}/topics", headers=headers, trust_env=False) as client,
    ):
        client.timeout, client.origin, client.service = 120, origin, process
        client.secure_url, client.folder = secure_url, folder
        yield client


def follow(gateway, reply):
    assert reply.headers["location"].startswith("/topics/v1/")
    return urljoin(str(reply.url), reply.headers["location"])


def test_the_main_job_by_following_location_headers(gateway):
    corpus = ok(
        gateway.get(follow(gateway, gateway.post("/v1/corpora", json={"documents": TICKETS})))
    )
    queued = gateway.post("/v1/models", json={"corpus_id": corpus["id"], "n_topics": 3})
    model = finished(gateway, follow(gateway, queued))
    assert infer(gateway, model["id"], "password")[0]["status"] == "ok"
    rows = gateway.get(f"/v1/models/{model['id']}/assignments", params={"format": "jsonl"})
    assert len(rows.text.splitlines()) == len(TICKETS)


def test_large_uploads_and_awkward_ids_pass_unchanged(gateway):
    ids = ["https://example.org//a?b=c#d", "a/../b", "100% sure", "é"]
    documents = [{"id": id_, "text": "word " * 100_000} for id_ in ids]
    path = follow(gateway, gateway.post("/v1/corpora", json={"documents": documents}))
    for id_ in ids:
        assert ok(gateway.get(f"{path}/documents/{quote(id_, safe='')}"))["id"] == id_


def test_the_client_and_the_commands_trust_a_certificate_only_when_told_to(gateway):
    url, key = gateway.secure_url, gateway.headers["authorization"].split()[1]
    certificate = gateway.folder / "certificate.pem"
    with Client(url, api_key=key, ca_file=certificate) as client:
        corpus = client.corpora.upload(Path(__file__).parents[2] / "docs/examples/tickets.csv")
        assert ok(gateway.get(f"/v1/corpora/{corpus.id}"))["n_documents"] == corpus.n_documents > 0
    by_another_name = url.replace("127.0.0.1", "localhost")
    for wrong in (Client(url), Client(by_another_name, ca_file=certificate)):
        with wrong, pytest.raises(ConnectionFailed, match="is not trusted"):
            wrong.key()
    for file, cause in (("key.pem", "no PEM certificate"), ("none.pem", "No such file")):
        with pytest.raises(SldaError, match=cause):
            Client(url, ca_file=gateway.folder / file)

    assert slda(gateway.folder, "models", url=url, api_key=key, ca_file=certificate).returncode == 0
    refused = slda(gateway.folder, "models", url=url, api_key=key)
    assert refused.returncode == 3
    assert refused.stderr.endswith("SLDA_CA_FILE.\n")


def test_no_key_is_refused_before_the_body_but_probes_are_open(gateway):
    with raw_request(gateway.origin, "POST", "/topics/v1/corpora", length=10**8) as request:
        problem(request.reply(), 401)
    wait_until(lambda: httpx.get(f"{gateway.origin}/topics/readyz", trust_env=False).is_success)


def test_docs_and_pages_refer_only_to_what_is_under_the_prefix(gateway):
    front = gateway.get(f"{gateway.origin}/topics", follow_redirects=True)
    assert str(front.url) == f"{gateway.origin}/topics/"
    for page in (front, gateway.get("/docs")):
        links = re.findall(r"""(?:src=|href=|url: )["']([^"'#]+)""", page.text)
        assert len(links) >= 3
        for url in (urljoin(str(page.url), link) for link in links):
            assert url.startswith(f"{gateway.origin}/topics/")
            assert httpx.get(url, trust_env=False, timeout=120).status_code == 200, url
    assert ok(gateway.get("/openapi.json"))["servers"] == [{"url": "/topics"}]


def test_a_browser_signs_in_to_the_pages_and_to_the_docs(gateway, browser):
    prefix, secret = f"{gateway.origin}/topics", gateway.headers["authorization"].split()[1]
    corpus = ok(gateway.post("/v1/corpora", json={"documents": ["a"], "name": "Behind nginx"}))
    with browser.new_page() as tab, Pages(tab, prefix) as pages:
        pages.expect_status(401)
        tab.goto(f"{prefix}/#/corpora/{corpus['id']}")
        pages.field("API key").fill(secret)
        pages.field("API key").press("Enter")
        expect(tab.get_by_role("heading", name="Behind nginx")).to_be_visible()

        tab.goto(f"{prefix}/docs")
        tab.get_by_role("button", name="Authorize", exact=True).click()
        tab.locator(".auth-container input").fill(secret)
        tab.locator(".auth-container input").press("Enter")
        tab.locator(".btn-done").click()
        operation = tab.locator("#operations-Corpora-list_corpora")
        for control in (".opblock-summary-control", ".try-out__btn", ".execute"):
            operation.locator(control).click()
        expect(operation.locator(".live-responses-table")).to_contain_text("Behind nginx")


def test_the_gateways_request_id_reaches_the_log(gateway):
    for headers in ({}, {"X-Request-ID": "from-the-client"}):
        request_id = gateway.get("/v1/jobs", headers=headers).headers["x-request-id"]
        assert request_id == headers.get("X-Request-ID", request_id)
        wait_until(
            lambda id_=request_id: id_ in [e.get("request_id") for e in events(gateway.service)]
        )
