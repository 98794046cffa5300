"""`slda keys`, and the service behind it."""

import json

import pytest

from app.core.errors import Problem
from app.http.access import KeyScope
from app.server.keys.service import create_key, list_keys, revoke_key
from slda_client import Client
from tests.support.api import ok, problem, serve
from tests.support.operating import bearer, slda


def test_a_key_is_made_used_listed_and_revoked(tmp_path):
    made = slda(tmp_path, "keys", "create", "--name", "reports [q3]", "--scope", "read")
    [secret] = made.stdout.split()  # nothing else, so that $(slda keys create) works
    with serve(f"sqlite:///{tmp_path}/slda-data/slda.db", auth="keys") as api:
        api.headers.update(bearer(secret))
        problem(api.delete("/v1/corpora/x"), 403)
        listing = slda(tmp_path, "keys", "list").stdout
        assert "reports [q3]" in listing
        assert secret not in listing + made.stderr
        ok(api.get("/v1/models"))
        assert slda(tmp_path, "keys", "revoke", listing.splitlines()[1].split()[0]).returncode == 0
        problem(api.get("/v1/models"), 401)
    [key] = json.loads(slda(tmp_path, "keys", "list", "--json").stdout)["items"]
    assert key["scope"] == "read"
    assert key["revoked_at"] >= key["created_at"]


@pytest.mark.slow
def test_a_key_is_made_for_a_workspace_however_its_name_is_typed(tmp_path):
    secret = slda(tmp_path, "keys", "create", "--workspace", " Sales ").stdout.strip()
    assert " sales " in slda(tmp_path, "keys", "list").stdout
    with (
        serve(f"sqlite:///{tmp_path}/slda-data/slda.db", auth="keys") as api,
        Client(api.url, api_key=secret) as client,
    ):
        assert client.key().workspace == "sales"
    refused = slda(tmp_path, "keys", "create", "--workspace", "a/b")
    assert (refused.returncode, refused.stdout) == (2, "")


def test_a_key_that_is_not_found_is_not_repeated(tmp_path):
    result = slda(tmp_path, "keys", "revoke", "slda_mistyped", log_level="error")
    assert result.returncode == 1
    assert result.stderr == "Error: There is no such key. `slda keys list` shows the ids.\n"


def test_a_key_is_revoked_by_its_id_its_name_or_itself(db):
    (first, _), (second, secret), (third, _) = (
        create_key(db, "shared name", KeyScope.INFER) for _ in range(3)
    )
    with pytest.raises(Problem, match=f"Several.*{first.id}"):
        revoke_key(db, "shared name")
    assert [key.revoked_at for key in list_keys(db)] == [None] * 3
    revoked_at = revoke_key(db, first.id).revoked_at
    assert revoke_key(db, secret).id == second.id
    assert revoke_key(db, "shared name").id == third.id
    assert revoke_key(db, first.id).revoked_at == revoked_at
    assert all(key.revoked_at for key in list_keys(db))
