"""The files that come with a chat export and are no messages: its records and attachments."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from app.core.errors import Problem
from app.readers.archive import refusing_damage
from app.readers.chats.json_exports import json_chat_format, listed_names
from app.readers.chats.whatsapp import attached_names, is_whatsapp
from app.readers.context import ReadContext
from app.readers.decoding import Text, decode
from app.readers.source import Source

_HEAD_CHARS = 2**16
_MAX_TRIED = 3  # of one export's files, since some may hold no message
_FOLDER = r"(?P<root>(?:.*/)?)"
_SLACK_DAY = r"[^/]+/\d{4}-\d\d-\d\d\.json"
_META_THREAD = r"(?:your_\w+/)?messages/\w+/[^/]+/"
# By app: the path of its messages, and the paths under the same root that are its own.
_LAYOUTS = {
    "slack": (
        re.compile(_FOLDER + _SLACK_DAY),
        re.compile(
            r"(?:(?:org_)?users|channels|groups|dms|mpims|integration_logs|canvases|lists"
            r"|content_flags|file_conversations|huddle_transcripts|[^/]+/canvas_\w+)\.json"
            r"|__uploads/.*"
        ),
    ),
    "telegram": (
        re.compile(_FOLDER + r"result\.json"),
        re.compile(
            r"(?:chats|contacts|files|lists|photos|stickers|stories|\w+_(?:files|messages))/.*"
        ),
    ),
    "messenger": (
        re.compile(rf"(?P<root>(?:.*?/)??){_META_THREAD}message_\d+\.json"),
        re.compile(rf"(?!{_META_THREAD}message_\d+\.json)(?:.*/.*\.(?:json|txt)|{_META_THREAD}.*)"),
    ),
}
_SLACK_LISTS = re.compile(r"(?:.*/)?(?:(?:org_)?users|channels|groups)\.json")

# An export's zip, and its folder in that.
Root = tuple[str, str]
T = TypeVar("T")


def find_companions(files: Sequence[Source], context: ReadContext) -> set[Source]:
    """Return a chat export's other files, and note the names that Slack's ids stand for."""
    found: set[Source] = set()
    if len(files) < 2:
        return found
    for app, (messages, own) in _LAYOUTS.items():
        roots = _roots(app, messages, files, context)
        found |= {file for file in files if roots and _is_under(roots, own, file)}
    for file in files:
        if file in found and _SLACK_LISTS.fullmatch(file.name):
            context.slack_names |= _tried(file, context, lambda t: dict(listed_names(t))) or {}
    attached = {
        (file.archive, file.name[: file.name.rfind("/") + 1] + name)
        for file in files
        if re.search(r"(?:whatsapp[^/]*|_chat)\.txt$", file.name, re.IGNORECASE)
        for name in _tried(file, context, _whatsapp_attachments) or ()
    }
    return found | {file for file in files if (file.archive, file.name) in attached}


def _roots(
    app: str, messages: re.Pattern[str], files: Sequence[Source], context: ReadContext
) -> set[Root]:
    candidates: dict[Root, list[Source]] = {}
    for file in files:
        if path := messages.fullmatch(file.name[:1000]):
            candidates.setdefault((file.archive, path["root"]), []).append(file)
    return {
        root
        for root, own in candidates.items()
        if any(_tried(file, context, _app_of) == app for file in own[:_MAX_TRIED])
    }


def _is_under(roots: set[Root], own: re.Pattern[str], file: Source) -> bool:
    name = file.name[:1000]
    cuts = [0, *(slash.end() for slash in re.finditer("/", name))]
    return any((file.archive, name[:cut]) in roots and own.fullmatch(name[cut:]) for cut in cuts)


def _app_of(text: Text) -> str | None:
    return json_chat_format(text, text.head(_HEAD_CHARS))


def _whatsapp_attachments(text: Text) -> set[str]:
    lines = text.head(_HEAD_CHARS).strip().splitlines()
    return attached_names(text) if is_whatsapp(text.source, lines) else set()


def _tried(file: Source, context: ReadContext, read: Callable[[Text], T]) -> T | None:
    """Read a file, or return None if it is faulty.

    The fault is reported when it is read in turn.
    """
    with suppress(Problem), refusing_damage(file):
        return read(decode(file, ReadContext(context.options, context.limits)))
    return None
