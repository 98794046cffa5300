"""What programs and operators call besides HTTP: commands, settings, Python names, entry points.

A surface maps each name to its terms. `broken` says what a newer surface takes away.
"""

import dataclasses
import enum
import inspect
import json
import re
import tomllib
import typing
from pathlib import Path

import typer
from pydantic import BaseModel

import slda
import slda_client
import slda_engine
from app.cli import cli
from app.core.settings import Settings
from slda_client import replies

ROOT = Path(__file__).parents[2]
# Terms that may grow, and bounds with the side on which they may widen.
_SETS = ("choices", "types", "bases")
_BOUNDS = {"minimum": -1, "exclusiveMinimum": -1, "minLength": -1, "maximum": 1}
_KEPT_DUNDERS = ("__init__", "__enter__", "__exit__")


def current_surface():
    names = [
        *_command("slda", typer.main.get_command(cli)),
        *_settings(),
        *_python_names(),
        *_entry_points(),
    ]
    return json.loads(json.dumps(dict(sorted(names, key=lambda pair: pair[0])), default=str))


def broken(old, new):
    found = [f"{name} is gone" for name in old.keys() - new.keys()]
    for name, terms in new.items():
        if name in old:
            found += [f"{name} changed its {term}" for term in _changed(old[name], terms)]
        elif terms.get("required") and name.rpartition(" ")[0] in old:
            found.append(f"{name} is new and required")
    return sorted(found)


def _changed(old, new):
    for term in old.keys() | new.keys():
        then, now = old.get(term), new.get(term)
        if term in _SETS:
            holds = now is None or (then is not None and set(then) <= set(now))
        elif term in _BOUNDS:
            holds = now is None or (then is not None and _BOUNDS[term] * (now - then) >= 0)
        elif term == "required":
            holds = then or not now
        elif term == "position":
            holds = then in (None, now)
        else:
            holds = then == now or (term == "default" and old.get("required"))
        if not holds:
            yield term


def _command(path, command):
    yield path, {}
    for position, parameter in enumerate(p for p in command.params if not _flags(p)):
        yield f"{path} argument-{position + 1}", _command_terms(parameter)
    for parameter in command.params:
        for flag in _flags(parameter):
            yield f"{path} {flag}", _command_terms(parameter)
    for name, child in getattr(command, "commands", {}).items():
        yield from _command(f"{path} {name}", child)


def _flags(parameter):
    return [flag for flag in parameter.opts + parameter.secondary_opts if flag.startswith("-")]


def _command_terms(parameter):
    kind = parameter.type_descriptor.annotation
    is_choice = isinstance(kind, enum.EnumMeta)
    return {
        "types": None if is_choice else [inspect.formatannotation(kind).replace("._local", "")],
        "choices": [member.value for member in kind] if is_choice else None,
        "default": parameter.default,
        "required": parameter.required,
        "variable": parameter.envvar,
        "minimum": parameter.min,
        "maximum": parameter.max,
    }


def _settings():
    for name, schema in Settings.model_json_schema()["properties"].items():
        forms = schema.get("anyOf", [schema])
        terms = {bound: form[bound] for form in forms for bound in _BOUNDS if bound in form}
        terms["types"] = [form["type"] for form in forms]
        terms["choices"] = [choice for form in forms for choice in form.get("enum", [])] or None
        yield f"SLDA_{name.upper()}", terms | {"default": schema.get("default")}


def _python_names():
    for module in (slda, slda_client, slda_engine):
        for name in module.__all__:
            yield from _member(f"{module.__name__}.{name}", getattr(module, name))
    for name, value in vars(replies).items():
        if inspect.isclass(value) and value.__module__ == replies.__name__ and name[0] != "_":
            yield from _member(f"{replies.__name__}.{name}", value)
    with slda_client.Client("http://127.0.0.1") as client:
        for name, resource in vars(client).items():
            if not name.startswith("_"):
                yield f"slda_client.Client.{name}", {}
                yield from _methods(f"slda_client.Client.{name}", type(resource), ())


def _member(path, value):
    if inspect.isfunction(value):
        yield from _function(path, value)
    elif not inspect.isclass(value):
        yield path, {}
    elif issubclass(value, BaseModel):
        yield path, {}
        yield from ((f"{path}.{field}", {}) for field in value.model_fields)
    else:
        yield path, {"bases": [b.__name__ for b in value.__mro__ if b.__name__[0] != "_"]}
        fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
        yield from ((f"{path}.{field.name}", {}) for field in fields)
        yield from _methods(path, value, _KEPT_DUNDERS)


def _methods(path, owner, dunders):
    for name, value in inspect.getmembers_static(owner):
        if not name.startswith("_") or name in dunders:
            if inspect.isfunction(value):
                yield from _function(f"{path}.{name}", value)
            elif isinstance(value, property):
                yield f"{path}.{name}", {}


def _function(path, function):
    yield path, {}
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield f"{path} {'*' if parameter.kind is parameter.VAR_POSITIONAL else '**'}", {}
            if typing.get_origin(parameter.annotation) is typing.Unpack:
                (options,) = typing.get_args(parameter.annotation)
                for key in options.__annotations__:
                    yield f"{path} {key}", {"required": key in options.__required_keys__}
        elif parameter.name != "self":
            is_required = parameter.default is parameter.empty
            terms = {
                "position": None if parameter.kind is parameter.KEYWORD_ONLY else position,
                "required": is_required,
                "default": None if is_required else parameter.default,
            }
            yield f"{path} {parameter.name}", terms


def _entry_points():
    """The scripts, and each of our installed modules that a manual or a container file runs."""
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    yield from ((f"script:{name}", {"target": target}) for name, target in scripts.items())
    files = [ROOT / "Dockerfile", ROOT / "compose.yaml", ROOT / "README.md"]
    for file in [*files, *(ROOT / "docs").glob("*.md")]:
        for module in re.findall(r"-m\W+((?:app|slda\w*)(?:\.\w+)*)", file.read_text()):
            yield f"module:{module}", {}
