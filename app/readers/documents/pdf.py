"""A PDF's text, in bounded time: a few kilobytes can draw one long page a million times."""

import io
import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from app.readers.context import ReadContext, import_extra, library_faults, unreadable
from app.readers.source import Source

_BYTES_FOR_FULL_TIME = 2**20
_COMPOUND = re.compile(r"\b[^\W\d]++-[^\W\d]+")
_CUT_WORD = re.compile(r"\b([^\W\d]++)[-\u2010\xad] ?\n+([^\W\d]+)")

# Its complaints about odd files quote their contents, which must stay out of the logs.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


class _OutOfTime(BaseException):
    """Not an `Exception`, which pypdf would take for a damaged part and skip."""


def pdf_text(source: Source, context: ReadContext) -> str:
    pypdf = import_extra("pypdf", "documents", "PDF files")
    pages, n_chars = [], 0
    with library_faults(source.label, "PDF"), _time_limit(source, context) as check_time:

        class Reader(pypdf.PdfReader):  # type: ignore[name-defined, misc]
            def get_object(self, reference: Any) -> Any:
                """Called for each page, font and form. pypdf bounds the work on any one."""
                check_time()
                return super().get_object(reference)

        reader = Reader(io.BytesIO(source.head(source.size)))
        if reader.is_encrypted and not reader.decrypt(""):
            raise unreadable(f"{source.label} has a password. Save it without one.")
        for page in reader.pages:
            pages.append(page.extract_text())
            n_chars += len(pages[-1])
            context.limits.check("max_row_chars", n_chars, f"The text of {source.label}")
    context.unpack(n_chars, source.label)
    return _unhyphenated("\n\n".join(pages).strip())


@contextmanager
def _time_limit(source: Source, context: ReadContext) -> Iterator[Callable[[], None]]:
    """Limit the thread's CPU time, so that a busy machine refuses no more than an idle one.

    An upload's PDFs share the limit, and earn it back by their size: many slow ones cannot add up.
    """
    most = context.limits.max_pdf_seconds
    owed = max(0.0, context.pdf_seconds - most * source.size / _BYTES_FOR_FULL_TIME)
    start = time.thread_time() - owed

    def check() -> None:
        if time.thread_time() - start > most:
            raise _OutOfTime

    try:
        yield check
    except _OutOfTime:
        others = " and the PDFs before it" if owed else ""
        what = f"The time to read {source.label}{others}, in seconds,"
        raise context.limits.exceeded("max_pdf_seconds", what) from None
    finally:
        context.pdf_seconds = min(time.thread_time() - start, most)


def _unhyphenated(text: str) -> str:
    """Joins words that a line's end cut, and keeps a hyphen that they have elsewhere too."""
    compounds = set(_COMPOUND.findall(text.lower()))

    def joined(cut: re.Match[str]) -> str:
        is_compound = not cut[2].islower() or f"{cut[1]}-{cut[2]}".lower() in compounds
        return f"{cut[1]}{'-' * is_compound}{cut[2]}"

    return _CUT_WORD.sub(joined, text)
