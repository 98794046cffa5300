"""Telling a file's format from its first bytes, its name and its first lines, in that order.

A file of a kind that we do not read is refused with a message that says what it is.
"""

import mimetypes
import re
from collections.abc import Container

from app.core.errors import Problem
from app.readers.archive import ZIP_MAGICS, open_zip
from app.readers.chats.json_exports import json_chat_format
from app.readers.chats.whatsapp import is_whatsapp
from app.readers.context import ReadContext
from app.readers.counts import MATRIX_MARKET_BANNER, is_ldac, is_uci
from app.readers.decoding import Text, guess_encoding
from app.readers.documents.lines import is_mallet
from app.readers.documents.transcripts import caption_format, is_transcript
from app.readers.documents.word import body_part
from app.readers.options import EXTENSIONS
from app.readers.source import Source, extension_of
from app.readers.tables.delimited import is_table
from app.readers.tables.ods import ODS_TYPE
from app.readers.tables.spss import SPSS_MAGICS
from app.readers.tables.xls import is_html_workbook
from app.readers.tables.xlsx import WORKBOOK_PART

BINARY_FORMATS = ("xlsx", "xls", "ods", "docx", "pptx", "pdf", "parquet", "sav", "zip")
_CHAT_FORMATS = ("whatsapp", "slack", "telegram", "messenger")
_HEAD_CHARS = 2**18
_JSON_START = re.compile(r'\s*(?:\{\s*"|\[\s*(?:\{\s*["}]|\[\s*"|"(?!.{0,40}"\] \w)|\]\s*$))')

_OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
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


def binary_format(source: Source, context: ReadContext) -> str | None:
    """The format that the first bytes prove, whatever the name says."""
    head = source.head(512)
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    if head.startswith(SPSS_MAGICS):
        return "sav"
    if head.lstrip().startswith(b"%PDF-"):
        return "pdf"
    if head.startswith(ZIP_MAGICS):
        return _zip_format(source, context)
    _check_magic(source, head)
    return "xls" if head.startswith(_OLD_OFFICE_MAGIC) or is_html_workbook(source, head) else None


def text_format(text: Text, context: ReadContext, *, is_one_of_many: bool) -> str:
    head = text.head(_HEAD_CHARS)
    lines = re.split(r"\r\n?|\n", head, maxsplit=200)
    is_cut = len(lines) > 200 or (len(head) >= _HEAD_CHARS - 1 and len(lines) > 1)
    lines = [line for line in lines[: len(lines) - is_cut] if line.strip()]
    named = EXTENSIONS.get(text.source.extension)
    if not _caller_expects_columns(context):
        if chat := json_chat_format(text, head):
            return chat
        if named is None and is_whatsapp(text.source, lines):
            return "whatsapp"
    _check_page(text.source, head)
    if inherited := _inherited_format(text.source, context):
        return inherited
    if named == "tsv" and _is_mallet(lines, context) and "\t" in lines[0]:
        return "mallet"
    if named is not None and named not in BINARY_FORMATS:
        return named
    if found := _count_format(head, lines) or caption_format(lines):
        return found
    if is_transcript(lines):
        return "transcript"
    if re.match(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", head, re.IGNORECASE):
        return "html"
    if is_one_of_many or (context.earlier and context.earlier.id_column == "file"):
        return "tsv" if _is_tabbed(lines) else "text"
    if _JSON_START.match(head):
        return "json"
    if _is_mallet(lines, context):
        return "mallet"
    has_columns = _caller_expects_columns(context) or _is_tabbed(lines) or is_table(head, context)
    return "csv" if has_columns else "lines"


def _inherited_format(source: Source, context: ReadContext) -> str | None:
    """Return the format in which the corpus's earlier files of this extension were read."""
    for file in context.earlier.files if context.earlier else ():
        is_plain_to_see = file.format in (*BINARY_FORMATS, *_CHAT_FORMATS, "eml", "mbox")
        if extension_of(file.name) == source.extension and not is_plain_to_see:
            return file.format
    return None


def _zip_format(source: Source, context: ReadContext) -> str:
    with open_zip(source, context.limits) as archive:
        parts = archive.NameToInfo
        if WORKBOOK_PART in parts:
            return "xlsx"
        if "[Content_Types].xml" in parts and body_part(archive):
            return "docx"
        if "ppt/presentation.xml" in parts:
            return "pptx"
        if "mimetype" in parts:
            with archive.open("mimetype") as stated:
                if stated.read(len(ODS_TYPE)) == ODS_TYPE:
                    return "ods"
        _check_parts(source, parts)
    return "zip"


def _count_format(head: str, lines: list[str]) -> str | None:
    if head.lstrip().lower().startswith(MATRIX_MARKET_BANNER):
        return "matrix_market"
    if is_uci(lines):
        return "uci"
    return "ldac" if is_ldac(lines) else None


def _is_tabbed(lines: list[str]) -> bool:
    """Whether tabs make it a table. Other delimiters are too common in notes to show that."""
    n_tabs = lines[0].strip().count("\t") if len(lines) > 1 else 0
    return n_tabs > 2 and all(line.count("\t") >= n_tabs for line in lines)


def _is_mallet(lines: list[str], context: ReadContext) -> bool:
    return not _caller_expects_columns(context) and is_mallet(lines)


def _caller_expects_columns(context: ReadContext) -> bool:
    options = context.options
    names_a_column = options.text_columns not in (None, [], ["text"])
    return names_a_column or options.delimiter is not None or options.header_row is not None


class ForeignFile(Problem):
    def __init__(self, source: Source, what: str, field: str = "file") -> None:
        super().__init__("unreadable_file", f"{source.label} is {what}.", field=field)


def _check_magic(source: Source, head: bytes) -> None:
    for magic, what in _MAGICS.items():
        if re.match(magic, head, re.DOTALL):
            raise ForeignFile(source, what)
    extension = source.extension if head.startswith(_OLD_OFFICE_MAGIC) else ""
    if extension == "msg":
        raise ForeignFile(source, "an Outlook message. Save it as text or PDF")
    if extension.startswith(("doc", "dot", "ppt", "pps", "pot")):
        what = "an old or password-protected Office file. Save it as docx or pptx, with no password"
        raise ForeignFile(source, what)


def _check_parts(source: Source, parts: Container[str]) -> None:
    for telling, what in _PARTS.items():
        if all(part in parts for part in telling):
            raise ForeignFile(source, what)


def _check_page(source: Source, head: str) -> None:
    """Refuse a chat exported as a web page, which would be one document full of names and times."""
    is_telegrams = '<div class="message default clearfix' in head and source.extension == "html"
    if is_telegrams or re.search(r"inbox/[^/]+/message_\d+\.html$", source.name):
        what = "a chat as a web page. Export it again, and choose JSON as the format"
        raise ForeignFile(source, what, field="format")


def check_is_text(source: Source, *, by_name: bool) -> None:
    """Refuse a binary file, and with `by_name` also an SVG picture or a script."""
    kinds = _TYPES.types_map[True].get(f".{source.extension}", "").split("/")
    medium = next((_MEDIA[kind] for kind in kinds if kind in _MEDIA), None)
    if (medium and by_name) or _is_binary(source):
        what = f"{medium}, which is not text" if medium else "not text, nor a format that we read"
        raise ForeignFile(source, what, field="format")


def _is_binary(source: Source) -> bool:
    """Whether it has many control characters and no encoding, such as UTF-16, explains them."""
    head = source.head(4096)
    n_controls = len(re.findall(rb"[\x00-\x08\x0e-\x19]", head))
    return b"\0" in head and n_controls > 4 + len(head) // 50 and guess_encoding(source) is None
