"""Files that hold no documents that we can read, each refused by what it is."""

import mimetypes
import re
from collections.abc import Container

from app.core.errors import Problem
from app.readers.decoding import guess_encoding
from app.readers.source import Source

OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
_MAGICS = {
    rb"\{\\rtf": "an RTF file. Save it as docx or text",
    rb".{0,3}<\?xml.*(?:<office:document\s|<\?mso-application)": (
        "an Office file in plain XML. Open it, and save it as xlsx or docx"
    ),
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar(?:\0|  \0)": (
        "an archive of a kind that we do not open. Send a zip or a gzip file"
    ),
}
_PARTS = {
    ("format.json", "facts.json"): "a model file. Import it as a model, not as documents",
    ("META-INF/manifest.xml",): "an OpenDocument file other than a sheet. Save it as docx or PDF",
    ("[Content_Types].xml",): "an Office file that we do not read. Save it as xlsx, docx or PDF",
    ("Index/Document.iwa",): "an iWork file. Export it as xlsx, docx or PDF",
}
_MEDIA = {
    "image": "a picture",
    "audio": "a recording",
    "video": "a video",
    "font": "a font",
    "css": "a web page's style",
    "javascript": "a web page's script",
}
_TYPES = mimetypes.MimeTypes()  # Python's own table, which is the same on every machine


class ForeignFile(Problem):
    def __init__(self, source: Source, what: str, field: str = "file") -> None:
        super().__init__("unreadable_file", f"{source.label} is {what}.", field=field)


def check_magic(source: Source, head: bytes) -> None:
    for magic, what in _MAGICS.items():
        if re.match(magic, head, re.DOTALL):
            raise ForeignFile(source, what)
    if head.startswith(OLD_OFFICE_MAGIC) and source.extension == "msg":
        raise ForeignFile(source, "an Outlook message. Save it as text or PDF")
    if head.startswith(OLD_OFFICE_MAGIC) and source.extension[:3] in (
        "doc",
        "dot",
        "ppt",
        "pps",
        "pot",
    ):
        what = "an old or password-protected Office file. Save it as docx or pptx, with no password"
        raise ForeignFile(source, what)


def check_parts(source: Source, parts: Container[str]) -> None:
    for telling, what in _PARTS.items():
        if all(part in parts for part in telling):
            raise ForeignFile(source, what)


def check_page(source: Source, head: str) -> None:
    """A chat that was exported as a web page would be one document, with names and times in it."""
    is_telegrams = '<div class="message default clearfix' in head and source.extension == "html"
    if is_telegrams or re.search(r"inbox/[^/]+/message_\d+\.html$", source.name):
        what = "a chat as a web page. Export it again, and choose JSON as the format"
        raise ForeignFile(source, what, field="format")


def check_is_text(source: Source, *, by_name: bool) -> None:
    """`by_name`: an SVG picture or a script is text to a computer, but not to its owner."""
    kinds = _TYPES.types_map[True].get(f".{source.extension}", "").split("/")
    medium = next((_MEDIA[kind] for kind in kinds if kind in _MEDIA), None)
    if (medium and by_name) or _is_binary(source):
        what = f"{medium}, which is not text" if medium else "not text, nor a format that we read"
        raise ForeignFile(source, what, field="format")


def _is_binary(source: Source) -> bool:
    """A text may hold a few control characters, and UTF-16 is full of them."""
    head = source.head(4096)
    n_controls = len(re.findall(rb"[\x00-\x08\x0e-\x19]", head))
    return b"\0" in head and n_controls > 4 + len(head) // 50 and guess_encoding(source) is None
