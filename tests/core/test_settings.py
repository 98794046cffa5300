import re
from pathlib import Path

import pytest
from pydantic import ValidationError

from app.core.limits import Limits
from app.core.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"
OF_THE_CLIENT = {"SLDA_URL", "SLDA_API_KEY", "SLDA_CA_FILE"}


def variables(model):
    return {f"SLDA_{name.upper()}" for name in model.model_fields}


def test_the_docs_list_every_setting_with_its_default_and_no_other():
    page = (DOCS / "settings.md").read_text()
    assert set(re.findall(r"SLDA_[A-Z_]+", page)) == variables(Settings) | OF_THE_CLIENT
    documented = dict(re.findall(r"^\| `SLDA_(\w+)` \| `?([^|`]*)`? \|", page, re.MULTILINE))
    for name, field in Settings.model_fields.items():
        if name not in Limits.model_fields:
            default = ",".join(field.default) if isinstance(field.default, list) else field.default
            assert documented[name.upper()] == str(default or "unset"), name


def test_lists_and_paths_are_read_as_people_write_them(monkeypatch):
    monkeypatch.setenv("SLDA_ALLOWED_HOSTS", " A.example, *.b.example ,")
    monkeypatch.setenv("SLDA_ROOT_PATH", "tools/topics/")
    monkeypatch.setenv("SLDA_LOG_LEVEL", "WARNING")
    monkeypatch.setenv("SLDA_AUTH", "")
    monkeypatch.setenv("SLDA_PORT", "tcp://10.0.0.1:80")  # from Kubernetes
    settings = Settings()
    assert settings.allowed_hosts == ["a.example", "*.b.example"]
    assert (settings.root_path, settings.log_level) == ("/tools/topics", "warning")
    assert (settings.auth, settings.port) == (None, 8000)
    assert (
        Settings.model_validate(settings.model_dump(mode="json")) == settings
    )  # as a job gets them


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("database_url", "mysql://slda:hunter2@db/slda"),
        ("database_url", "postgresql://slda:hun@hunter2@db:x/slda"),
        ("database_url", "postgresql://slda:hunter2/slda"),
        ("database_url", "postgresql://slda:hun@hunter2,x@db/slda"),
        ("database_url", "postgresql://slda:hunter2@a:1,b:x/slda"),
        ("database_url", "postgresql://slda:hunter2@/slda?host=a,b,c&port=1,2"),
        ("database_url", "sqlite://"),
        ("database_url", "sqlite://slda.db"),
        ("root_path", "/a/../b"),
        ("root_path", '/"><script>'),
        ("allowed_hosts", "https://a.example"),
        ("cors_origins", "a.example"),
        ("cors_origins", "https://a.example/page"),
    ],
)
def test_a_bad_value_is_refused_without_being_repeated(name, value):
    with pytest.raises(ValidationError, match=name) as caught:
        Settings(**{name: value})
    assert "hunter2" not in str(caught.value)


def test_printed_settings_hold_no_password():
    settings = Settings(database_url="postgresql://slda:hunter2@db/slda")
    assert "hunter2" not in f"{settings} {settings!r}"
