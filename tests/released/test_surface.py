"""Released commands, settings, Python names and entry points keep working."""

import copy
import json
import pkgutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.released.record import SURFACE
from tests.released.surface import broken, current_surface

RELEASED = json.loads(SURFACE.read_text())
FIT = "slda_engine.SparseLDA.fit"


def test_todays_surface_breaks_nothing_that_was_released():
    assert broken(RELEASED, current_surface()) == []


def test_the_record_lists_all_of_todays_surface():
    """Or what is new would go unguarded. `python -m tests.released.record` brings it up to date."""
    assert broken(current_surface(), RELEASED) == []


def test_the_script_leads_to_a_function():
    assert callable(pkgutil.resolve_name(RELEASED["script:slda"]["target"]))


@pytest.mark.parametrize(("status", "exit_code"), [(200, 0), (503, 1)])
def test_the_health_check_runs_by_its_released_name(status, exit_code):
    class Probed(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(status if self.path == "/readyz" else 404)
            self.end_headers()

    assert "module:app.serving.health_check" in RELEASED
    with HTTPServer(("127.0.0.1", 0), Probed) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        command = [sys.executable, "-P", "-m", "app.serving.health_check"]
        ran = subprocess.run(
            command, env={"SLDA_PORT": str(server.server_port)}, capture_output=True
        )
    assert (ran.returncode, ran.stderr) == (exit_code, b"")


@pytest.mark.parametrize(
    "name",
    [
        "slda backup",
        "slda train -k",
        "slda keys revoke argument-1",
        "SLDA_MAX_TOPICS",
        "slda_client.Client.models.create n_topics",
        "slda_client.Client.models.create seed_words",
        "slda_client.replies.Fit.low",
        "slda_engine.SparseLDA.beta_",
        "module:app.serving.health_check",
    ],
)
def test_a_removal_is_caught(name):
    without = {key: terms for key, terms in RELEASED.items() if key != name}
    assert broken(RELEASED, without) == [f"{name} is gone"]


@pytest.mark.parametrize(
    ("name", "term", "value"),
    [
        ("slda train --topics", "required", True),
        ("slda train --topics", "minimum", 2),
        ("slda train --url", "variable", "SLDA_SERVER"),
        ("slda keys create --scope", "choices", ["read", "write"]),
        ("SLDA_PORT", "default", 8080),
        ("SLDA_JOB_LEASE_SECONDS", "types", ["integer"]),
        ("SLDA_WORKERS", "maximum", 8),
        (f"{FIT} counts", "position", None),
        ("slda_engine.SparseLDA.__init__ seed", "default", 1),
        ("slda_client.WaitTimeout", "bases", ["WaitTimeout", "SldaError"]),
        ("script:slda", "target", "app.server.main:main"),
    ],
)
def test_a_narrowing_is_caught(name, term, value):
    narrowed = copy.deepcopy(RELEASED)
    narrowed[name][term] = value
    assert broken(RELEASED, narrowed) == [f"{name} changed its {term}"]


def test_a_new_argument_breaks_only_if_it_is_required():
    assert broken(RELEASED, RELEASED | {f"{FIT} new": {"required": False}}) == []
    assert broken(RELEASED, RELEASED | {f"{FIT} new": {"required": True}}) != []
