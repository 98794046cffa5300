"""The example corpus: real text that needs no download, from SciPy's and NumPy's docstrings."""

import ast
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from sqlalchemy import select

from app.core.context import Context
from app.core.documents import Document
from app.corpora.service import create_corpus
from app.corpora.tables import Corpus
from app.models.aliases.tables import Alias
from app.models.schemas import ModelRequest
from app.models.service import create_model
from app.models.tables import Model
from app.text.options import Preprocessing

CORPUS_ID = "cor_demo"
ALIAS = "demo"
_N_TOPICS = 20
_MIN_WORDS = 30
_FILLER = "use used uses using return returns returned given compute computes computed function"

_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}$", re.MULTILINE)
_PROSE_SECTIONS = {"Notes"}
_MARKUP = re.compile(r":\w+:`[^`]*`|`+[^`]*`+|\[\w+\]_")


def add_demo(context: Context) -> bool:
    """Queue the demo's training if the database is empty, and say whether it was."""
    with context.db.read() as session:
        corpus = session.scalar(select(Corpus.id).where(~Corpus.hidden).limit(1))
        if corpus or session.scalar(select(Model.id).limit(1)):
            return False
    name = "SciPy and NumPy docstrings"
    create_corpus(context, docstrings(), name=name, corpus_id=CORPUS_ID)
    request = ModelRequest(
        corpus_id=CORPUS_ID,
        n_topics=_N_TOPICS,
        name=name,
        preprocessing=Preprocessing(language="en", extra_stop_words=_FILLER.split()),
    )
    model = create_model(context, request)
    with context.db.write() as session:
        session.add(Alias(name=ALIAS, model_id=model.id))
    return True


def docstrings() -> Iterator[Document]:
    """Read from the source files: importing every module would take longer than the training."""
    seen = set()
    for module, path in _source_files():
        for node in ast.parse(path.read_bytes()).body:
            if not isinstance(node, ast.FunctionDef | ast.ClassDef) or node.name.startswith("_"):
                continue
            name, text = f"{module}.{node.name}", _prose(ast.get_docstring(node) or "")
            if len(text.split()) >= _MIN_WORDS and name not in seen:
                seen.add(name)
                cells = {"id": name, "text": text, "module": module}
                yield Document(name, text, metadata={"module": module}, cells=cells)


def _source_files() -> Iterator[tuple[str, Path]]:
    for package in ("scipy", "numpy"):
        root = Path(str(files(package)))
        for path in sorted(root.glob("*/**/*.py")):
            parts = path.relative_to(root).parts
            if not {"tests", "testing", "distutils", "f2py", "_lib", "_external"} & set(parts):
                yield f"{package}.{parts[0].lstrip('_')}", path


def _prose(docstring: str) -> str:
    """The summary and the notes, without code, formulas and markup."""
    summary, *rest = _HEADING.split(docstring)
    sections = zip(rest[::2], rest[1::2], strict=True)
    text = "\n\n".join([summary, *(body for title, body in sections if title in _PROSE_SECTIONS)])
    paragraphs = [
        " ".join(_MARKUP.sub("", paragraph).split())
        for paragraph in re.split(r"\n\s*\n", text)
        if paragraph.lstrip("\n")[:1].isalpha()
    ]
    return "\n\n".join(paragraphs)
