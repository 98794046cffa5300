"""How the client commands talk to people: results on stdout, everything else on stderr."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from app.core.errors import Problem
from slda_client import ApiError, Client, ConnectionFailed, JobFailed, SldaError

FAILED, UNREACHABLE, INTERRUPTED = 1, 3, 130

# Users' text stays text: no markup, no :emoji: codes, and no control characters.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

_FLAGS = {
    "text_columns": "--text-column",
    "n_topics": "--topics",
    "encoder": "--encoder",
    "base_model_id": "--base",
    "preprocessing.language": "--language",
    "preprocessing.drop_inherited": "--drop-inherited",
    "extra_stop_words": "--stop-word",
    "keep_phrases": "--keep-phrase",
    **{
        field: "--" + field.replace("_", "-")
        for field in (
            *("format", "encoding", "delimiter", "sheet", "header_row", "id_column", "date_column"),
            *("date_order", "vocabulary", "split_words", "on_duplicate_id", "seed_words"),
            *("on_repeated_row", "header_rows", "split_answers", "synonyms", "no_stem"),
            *("weight_column", "control", "reference", "decimal", "compare", "score", "where"),
        )
    },
}


def plain(text: str) -> str:
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str) -> str:
    return plain(" ".join(text.split()))


def print_json(value: object) -> None:
    print(json.dumps(value))


def warn(notes: Iterable[str]) -> None:
    for warning in notes:
        err.print(f"Note: {one_line(warning)}", style="yellow")


def tell_reading(n_documents: int, read_as: dict[str, Any], notes: Iterable[str]) -> None:
    columns = ", ".join(read_as.get("text_columns", []))
    formats = ", ".join(dict.fromkeys(file["format"] for file in read_as.get("files", [])))
    how = f"as {formats}" + (f", with the text in: {columns}" if columns else "")
    err.print(one_line(f"Read {n_documents:,} documents {how}."))
    account_for_files(read_as)
    warn(notes)


def account_for_files(read_as: dict[str, Any]) -> None:
    """Says what became of the files, if there were several."""
    counts = [read_as.get(f"n_{kind}files", 0) for kind in ("", "empty_", "skipped_")]
    if sum(counts) < 2:
        return
    err.print("Files: {:,} read, {:,} empty, {:,} skipped.".format(*counts))
    unread = read_as.get("unread_files", [])
    for file in unread:
        reason = _with_flag(file["reason"], file["field"])
        err.print(f"  {file['status']}: {one_line(reason)}", style="yellow")
    if n_unlisted := sum(counts[1:]) - len(unread):
        err.print(f"  and {n_unlisted:,} more", style="yellow")


def fail(sentence: str, exit_code: int = FAILED) -> NoReturn:
    err.print(f"slda: {one_line(sentence)}", style="red")
    raise typer.Exit(exit_code)


@contextmanager
def connect(url: str | None, api_key: str | None) -> Iterator[Client]:
    with explaining_failures(), Client(url, api_key=api_key, retries=3) as client:
        yield client


@contextmanager
def explaining_failures() -> Iterator[None]:
    """Every expected failure becomes a sentence and an exit code."""
    try:
        yield
    except ConnectionFailed as error:
        hint = "" if error.is_untrusted else " Start it with `slda serve`, or pass --url."
        fail(f"{error}{hint}", UNREACHABLE)
    except ApiError as error:
        hint = " Pass --api-key, or set SLDA_API_KEY." if error.status == 401 else ""
        fail(_with_flag(str(error), error.problem.field) + hint)
    except JobFailed as error:
        fail(_with_flag(str(error), error.job.error.field if error.job.error else None))
    except Problem as error:
        fail(_with_flag(str(error), error.field))
    except SldaError as error:
        fail(str(error))
    except BrokenPipeError:  # as in `slda infer ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        fail(f"{error.filename2 or error.filename or 'A file'}: {error.strerror}.")
    except KeyboardInterrupt:
        fail("Interrupted.", INTERRUPTED)


def progress_bar(*, disable: bool = False) -> Progress:
    return Progress(
        TextColumn("{task.description:<16}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=err,
        transient=True,
        redirect_stdout=False,
        disable=disable or not err.is_terminal,
    )


def _with_flag(sentence: str, field: str | None) -> str:
    """The service names its fields, and here they are flags."""
    sentence = re.sub(r"`([\w.]+)`", lambda name: _FLAGS.get(name[1], name[0]), sentence)
    flag = _FLAGS.get(field or "")
    return f"{sentence} (See {flag}.)" if flag and flag not in sentence else sentence
