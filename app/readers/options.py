"""What a caller may say about how to read an upload, and what we say about how it was read."""

import codecs
import re
from typing import Any, Literal

import webencodings
from pydantic import BaseModel, ConfigDict, Field, field_validator

from app.core.errors import quoted

Format = Literal[
    "csv",
    "tsv",
    "xlsx",
    "xls",
    "ods",
    "json",
    "jsonl",
    "parquet",
    "sav",
    "lines",
    "text",
    "markdown",
    "html",
    "docx",
    "pptx",
    "pdf",
    "vtt",
    "srt",
    "transcript",
    "eml",
    "mbox",
    "whatsapp",
    "slack",
    "telegram",
    "messenger",
    "mallet",
    "ldac",
    "uci",
    "matrix_market",
]
DateOrder = Literal["dmy", "mdy", "ymd"]

# As `id_column` or `date_column`, this turns the guess off.
NO_COLUMN = "none"

_SAME_NAME = "csv tsv json jsonl markdown html mallet ldac uci vtt srt eml mbox pdf parquet zip"
EXTENSIONS = {name: name for name in _SAME_NAME.split()} | {
    "tab": "tsv",
    "psv": "csv",
    "ndjson": "jsonl",
    "md": "markdown",
    "lda-c": "ldac",
    **dict.fromkeys(("htm", "xhtml"), "html"),
    **dict.fromkeys(("mm", "mtx"), "matrix_market"),
    **dict.fromkeys(("xlsx", "xlsm", "xltx", "xltm"), "xlsx"),
    **dict.fromkeys(("ods", "ots"), "ods"),
    **dict.fromkeys(("docx", "docm", "dotx", "dotm"), "docx"),
    **dict.fromkeys(("pptx", "pptm", "ppsx", "ppsm", "potx", "potm"), "pptx"),
    **dict.fromkeys(("sav", "zsav"), "sav"),
}
_FORMAT_SPELLINGS = EXTENSIONS | {
    "excel": "xlsx",
    "spss": "sav",
    "instagram": "messenger",
    "json_lines": "jsonl",
    "jsonlines": "jsonl",
    "txt": "text",
    "webvtt": "vtt",
    "lda_c": "ldac",
    "matrixmarket": "matrix_market",
}
_DATE_ORDER_SPELLINGS = {
    "day_first": "dmy",
    "dayfirst": "dmy",
    "month_first": "mdy",
    "monthfirst": "mdy",
    "year_first": "ymd",
}
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}
# Python calls these text encodings, but no file is saved in them.
_NOT_FILE_ENCODINGS = {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape"}


def is_file_encoding(name: str) -> bool:
    try:
        b"\0\0\0\0".decode(name, "ignore")
    except (LookupError, ValueError):
        return False
    return codecs.lookup(name).name not in _NOT_FILE_ENCODINGS


def codec_of(label: str) -> str | None:
    """Python's name for what a mail or a page means by `label`, as the WHATWG defines it."""
    known = webencodings.lookup(label) if label.isascii() else None
    names = (known.codec_info.name, label) if known else (label,)
    codec = next(filter(is_file_encoding, names), None)
    return "gb18030" if codec == "gbk" else codec  # the standard gives both one decoder


class ReadOptions(BaseModel):
    """Whatever is left out is guessed."""

    model_config = ConfigDict(extra="forbid")

    format: Format | None = Field(
        None, description="`lines` is one document a line, and `text` one document a file."
    )
    encoding: str | None = Field(None, description="Such as `utf-8` or `windows-1252`.")
    delimiter: str | None = Field(None, description="One character, or `tab`.")
    sheet: str | None = Field(None, description="A sheet's name, its number from 1, or `all`.")
    header_row: int | None = Field(
        None, ge=0, le=1_000_000, description="The row of column names, from 1. 0 means none."
    )
    header_rows: int | None = Field(
        None, ge=1, le=10, description="How many rows the header takes, from `header_row` on."
    )
    text_columns: list[str] | None = Field(
        None, description="The columns that hold the text. Several are joined in this order."
    )
    split_answers: bool | None = Field(
        None, description="Make each text column's cell a document, with its `question`."
    )
    strip_html: bool | None = Field(None, description="Take HTML tags out of a table's text.")
    id_column: str | None = Field(None, description="The column of ids, or `none`.")
    date_column: str | None = Field(None, description="The column of dates, or `none`.")
    date_order: DateOrder | None = Field(None, description="How to read a date like 01/02/2024.")
    split_words: int | None = Field(
        None, ge=1, le=10_000_000, description="Cut documents into passages of about this size."
    )

    @field_validator("format", "date_order", mode="before")
    @classmethod
    def _usual_spelling(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        name = re.sub(r"[- ]", "_", value.strip().lower())
        return (_FORMAT_SPELLINGS | _DATE_ORDER_SPELLINGS).get(name, name)

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        if value is None:
            return None
        value = _DELIMITER_NAMES.get(value.lower(), value)
        if len(value) != 1 or value in '"\r\n\0':
            raise ValueError(f"{quoted(value)} is no delimiter; give one character, or `tab`")
        return value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        if value is None or is_file_encoding(value):
            return value
        if (codec := codec_of(value)) is None:
            raise ValueError(
                f"{quoted(value)} is no known encoding; try utf-8, utf-16 or windows-1252"
            )
        return codec


class FileRead(BaseModel):
    name: str
    format: str
    encoding: str | None = None
    n_documents: int = 0


class UnreadFile(BaseModel):
    name: str
    status: Literal["empty", "skipped"]
    reason: str = Field(description="A sentence that names the file, the cause and any remedy.")
    cause: str | None = Field(None, description="`reason` without its remedy, as in a problem.")
    field: str | None = Field(None, description="The upload field that would settle it.")
    choices: list[str] | None = Field(None, description="Values that `field` accepts here.")


class ReadAs(BaseModel):
    """Every choice and guess that went into reading. Of several files, the first one's."""

    format: str = Field(description="A value of the upload field `format`.")
    compression: str | None = Field(None, description="`gzip` or `zip`.")
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    sheets: list[str] = Field([], description="Every sheet of the workbook.")
    header_row: int | None = Field(None, description="From 1; 0 if the table has no header.")
    header_rows: int = Field(1, description="How many rows the header takes, if there is one.")
    columns: list[str] = Field([], description="Every column of every file, in order.")
    text_columns: list[str] = []
    split_answers: bool = False
    strip_html: bool = False
    id_column: str | None = None
    date_column: str | None = None
    date_order: DateOrder | None = None
    time_zone: str | None = Field(None, description="Of the dates, if the header states one.")
    split_words: int | None = None
    n_words: int | None = Field(None, description="The size of a count format's vocabulary.")
    n_files: int = Field(0, description="How many files were read.")
    files: list[FileRead] = Field([], description="The first 100 files that were read.")
    n_empty_files: int = 0
    n_skipped_files: int = 0
    unread_files: list[UnreadFile] = Field(
        [], description="The first 100 of each kind, such as empty, hidden or faulty."
    )
