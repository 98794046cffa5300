"""The image's steps and command, rehearsed: a wheel installed read-only, run unprivileged."""

import json
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import yaml
from typer.main import get_command

from app.cli import cli
from app.core.settings import Settings
from tests.deployment.image import ROOT, UNPRIVILEGED, Image, stages, variables
from tests.support.api import ok, problem
from tests.support.models import labels, top_topic, topics, words_of
from tests.support.operating import bearer
from tests.support.processes import finished, free_port, wait_until
from tests.support.tickets import TICKETS


@pytest.fixture
def image():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own are closed to other users
        yield Image(Path(folder))


@contextmanager
def running(command, options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.timeout(900)
def test_the_installed_wheel_migrates_and_does_the_main_job(image):
    port = free_port()
    options = image.options(
        SLDA_HOST="127.0.0.1",
        SLDA_PORT=str(port),
        PYTHONPYCACHEPREFIX=str(image.data / "bytecode"),  # which the real build compiles ahead
    )

    def run(*command):
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, **options)

    assert int(image.user) == UNPRIVILEGED.get("user", int(image.user)) > 0
    assert run("touch", image.install / "lib" / "written").returncode != 0
    assert run(*image.health_check).returncode == 1
    with (
        running(image.command, options) as service,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
    ):
        wait_until(lambda: service.poll() or run(*image.health_check).returncode == 0, 600, 2)
        problem(client.get("/v1/models"), 401)
        client.headers.update(bearer(run("slda", "keys", "create").stdout.strip()))

        # Over a megabyte, so that it passes through a temporary file.
        lines = "\n".join(json.dumps(ticket | {"note": "x" * 20_000}) for ticket in TICKETS)
        corpus = ok(client.post("/v1/corpora", files={"file": ("tickets.jsonl", lines)}), 201)
        queued = client.post("/v1/models", json={"corpus_id": corpus["id"], "n_topics": 3})
        model = finished(client, queued.headers["location"])
        assert model["status"] == "succeeded", model["error"]
        login = topics(client, model["id"])[top_topic(client, model["id"], "password")]
        assert "login" in words_of(login)
        assert labels(client, model["id"], "password")[0]["slab_words"] == ["password"]
        for path in ("/", "/docs", f"/v1/models/{model['id']}/assignments?format=xlsx"):
            assert client.get(path).status_code == 200
        service.terminate()
        assert service.wait(60) == 0
    assert {"slda.db", "tmp", "kernels"} <= {path.name for path in image.data.iterdir()}
    assert list(image.data.glob("kernels/**/*.nbi"))


def test_compose_and_the_image_name_real_commands_and_settings():
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    of_the_image = variables(dict(stages()[-1])["ENV"])
    for service in (services["api"], services["worker"]):
        given = (of_the_image | service["environment"]).items()
        settings = Settings(**{k[5:].lower(): v for k, v in given if k.startswith("SLDA_")})
        assert settings.auth == "keys"
        assert service["read_only"]
        assert int(service["stop_grace_period"].rstrip("s")) > settings.drain_seconds
        _, name, *flags = service["command"]
        get_command(cli).commands[name].make_context(name, flags)
