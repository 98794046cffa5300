"""Where a model's facts and settings hold words that came from rows or from people.

Each function passes all of them through `change`, which serves to list them and to replace them.
"""

import re
from collections.abc import Callable
from typing import Any

from app.core.storage.columns import JsonObject
from app.models.edits import Step
from app.models.forgetting.removal import MARK, without_entries
from app.models.trained import Facts

Change = Callable[[str], str]

_NAME_CHARS = 200
_QUOTED = re.compile(r"""(?<!\w)[“'"].*[”'"]""", re.DOTALL)


def texts_in(reword: Callable[[Change], object]) -> set[str]:
    """All that one of these functions would pass through `change`."""
    found = set[str]()

    def note(text: str) -> str:
        found.add(text)
        return text

    reword(note)
    return found


def reworded_settings(settings: JsonObject, change: Change) -> JsonObject:
    """Those of a model or of a search, as stored."""

    def seed(old: JsonObject) -> JsonObject:
        words = [word for word in map(change, old["words"]) if MARK not in word]
        return {"name": change(old["name"])[:_NAME_CHARS], "words": words or [MARK]}

    changes: dict[str, Callable[[Any], Any]] = {
        "preprocessing": lambda options: without_entries(options, lambda e: change(e) != e),
        "seed_words": lambda seeds: [seed(each) for each in seeds],
        "label_topics": lambda topics: {k: topic for k, topic in topics.items() if change(k) == k},
    }
    return {k: changes[k](value) if k in changes else value for k, value in settings.items()}


def reworded_facts(facts: Facts, change: Change) -> Facts:
    values = facts.model_dump(mode="json")
    summary, metrics = values["summary"], values["metrics"]
    values["settings"] = reworded_settings(values["settings"], change)
    summary["last_edit"] = summary["last_edit"] and _message(summary["last_edit"], change)
    for part in summary, metrics:
        part["warning_details"] = [_warning(each, change) for each in part["warning_details"]]
    for topic in (metrics["label_agreement"] or {}).get("topics", ()):
        topic["label"] = change(topic["label"])
    return Facts.model_validate(values)


def reworded_step(step: Step, change: Change) -> Step:
    changes = {
        "description": _message(step.description, change),
        "word": step.word and change(step.word),
        "words": step.words and [change(word) for word in step.words],
        "name": step.name and change(step.name),
        "previous_name": step.previous_name and change(step.previous_name),
    }
    return step.model_copy(update=changes)


def _warning(details: JsonObject, change: Change) -> JsonObject:
    def changed(value: Any) -> Any:
        if isinstance(value, list):
            return [changed(item) for item in value]
        return change(value) if isinstance(value, str) else value

    values = {name: changed(v) for name, v in details.items() if name not in ("code", "message")}
    return {"code": details["code"], "message": _message(details["message"], change), **values}


def _message(message: str, change: Change) -> str:
    """The words outside its quotation marks are the service's own, whoever else wrote them."""
    return _QUOTED.sub(lambda quoted: change(quoted[0]), message)
