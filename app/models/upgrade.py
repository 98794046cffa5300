"""Turns the members of a model file of an earlier format into those of the next.

A migration applies this to stored models, and an import to files. It must give the same result in
every later release, so it uses only the standard library, and has its own copy of each rule.
"""

import json
import zlib
from collections.abc import Iterator
from typing import Any

Members = dict[str, bytes]
Json = dict[str, Any]

_CHANGED = "facts.json", "text.json", "reading.json", "labels.json"


def to_format_6(members: Members) -> Members:
    """From format 5. A stored file has no labels.json, since the database holds that."""
    members = _with_field(members, "reading.json", "own_weight", 0.0)
    if "scope.json" in members:
        members = _with_field(members, "scope.json", "by_length", 0.0)
    return members | {"format.json": b'{"format":"slda-model","format_version":6}'}


def _with_field(members: Members, name: str, field: str, value: object) -> Members:
    try:
        return members | {name: _dumped(json.loads(members[name]) | {field: value})}
    except (LookupError, TypeError, ValueError):
        raise ValueError(f"{name} is missing or damaged.") from None


def to_format_5(members: Members) -> Members:
    """From format 4. A stored file has no labels.json, since the database holds that."""
    names = "facts.json", "reading.json"
    try:
        facts, reading = (json.loads(members[name]) for name in names)
        reading["tags_several"] = False
        facts |= {"tone": None, "sharpness": 1.0}
        if agreement := facts["metrics"]["label_agreement"]:
            for part in (agreement, *agreement["topics"]):
                part["kappa"] = None
        facts["settings"] = settings_of_format_5(facts["settings"])
        changed = dict(zip(names, map(_dumped, (facts, reading)), strict=True))
    except (LookupError, TypeError, AttributeError, ArithmeticError, ValueError):
        raise ValueError(f"One of {', '.join(names)} is missing or damaged.") from None
    if n_decisions := len(members.get("assigned_is_label.bin", b"")):
        # Each gave a text its only topic, and no tone.
        values = {"is_present": 1, "tones": 0, "scopes": 2}
        changed |= {f"decided_{k}.bin": bytes([v]) * n_decisions for k, v in values.items()}
        changed["decided_codes.bin"] = b""
    return members | changed | {"format.json": b'{"format":"slda-model","format_version":5}'}


def settings_of_format_5(settings: Json) -> Json:
    return settings | {"tags_per_row": "one", "codebook": []}


def _dumped(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def to_format_4(members: Members) -> Members:
    """The file may come from anywhere. Whatever this does not touch is for the reader to check."""
    members = {"reading.json": b"{}"} | members
    try:
        facts, text, reading, labels = (json.loads(members[name]) for name in _CHANGED)
        facts = _facts(facts)
        labels |= {"topics": _codebook(facts, labels["topics"]), "learned_from": {}}
        for name, value in zip(
            _CHANGED, (facts, _text(text), _reading(reading), labels), strict=True
        ):
            members[name] = _dumped(value)
    except (LookupError, TypeError, AttributeError, ArithmeticError, ValueError):
        raise ValueError(f"One of {', '.join(_CHANGED)} is missing or damaged.") from None
    return members | {"format.json": b'{"format":"slda-model","format_version":4}'}


def complete_settings(settings: Json) -> Json:
    """A training's settings, with what the releases that lacked an option did."""
    settings = {"embedding": None, "label_column": None, "label_topics": {}} | settings
    if settings.get("seed_topics") is None:
        settings["seed_topics"] = list(range(len(settings["seed_words"])))
    return settings


def _facts(facts: Json) -> Json:
    summary: Json = {"n_labelled_documents": None, "encoder": None, "n_edits": 0, "last_edit": None}
    summary |= facts["summary"]
    summary["boilerplate"] = []  # It can hold names and addresses.
    metrics = {"label_agreement": None} | facts["metrics"]
    for part in summary, metrics:
        part["warning_details"] = [warning_detail(sentence) for sentence in part["warnings"]]
    return facts | {
        "settings": complete_settings(facts["settings"]),
        "summary": summary,
        "metrics": metrics,
        "topics": [{"n_documents": None, "new_share": None} | topic for topic in facts["topics"]],
        "n_form_letters": 0,
        "was_dominated": False,
    }


def warning_detail(sentence: str) -> Json:
    """Only the warnings that a later edit takes away need codes of their own."""
    codes = {"perplexity is null": "no_perplexity", "The model was edited without": "no_documents"}
    code = next((code for start, code in codes.items() if sentence.startswith(start)), "uncoded")
    return {"code": code, "message": sentence}


def _reading(reading: Json) -> Json:
    """No text gets more than 20 passes, so with that many all of them are plain."""
    most = 6 if reading.get("hurries_long_texts") else 20
    return {"max_plain_passes": most, "tags_by_vector_alone": False}


def _codebook(facts: Json, topics: list[Json]) -> list[Json]:
    """Those formats did not say who named a topic. It was a person if no training or edit was.

    This takes `carried_name` out of the facts, since the codebook holds it.
    """
    settings, entries = facts["settings"], []
    namers = {seed["name"]: "seed" for seed in settings["seed_words"]}
    namers |= dict.fromkeys(settings["label_topics"], "label")
    for number, (topic, own) in enumerate(zip(topics, facts["topics"], strict=True)):
        name, automatic = topic["name"], own["default_name"]
        if is_automatic := name in (automatic, own.pop("carried_name", None)):
            automatic = name
        named_by = namers.get(name, "model") if is_automatic else "person"
        entries.append(topic | {"id": number, "named_by": named_by, "automatic_name": automatic})
    return entries


def _text(text: Json) -> Json:
    """Passages become hashes, and tables are sorted: their order spelled out the first rows."""
    hashes = {each for passage in text["boilerplate"] for each in _hashes(passage["forms"])}
    tables = {name: dict(sorted(text[name].items())) for name in ("stems", "forms")}
    return text | tables | {"boilerplate": sorted(hashes)}


def _hashes(forms: list[str]) -> Iterator[int]:
    """One for each run of eight words, as `app.text.count.passages` matches them."""
    keys = [zlib.crc32(form.encode()) >> 1 or 1 for form in forms]
    for start in range(max(len(keys) - 8, 0) + 1):
        total = 0
        for key in keys[start : start + 8]:
            total = _int64(total * 1_000_000_007_919 + key)
        mixed = total
        for _ in range(6):
            mixed = _int64((mixed ^ (mixed >> 29)) * 0x2545F4914F6CDD1D + total)
        yield mixed & ~0xFFFF | total & 0xFFFF


def _int64(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63
