import random

from app.text.learn.learning import learn_pipeline
from app.text.options import Preprocessing
from tests.support.tickets import TICKETS

TEXTS = [ticket["text"] for ticket in TICKETS]

GERMAN = [
    "Die Rechnung ist falsch und ich möchte das Geld zurück.",
    "Das Paket ist nicht angekommen, obwohl die Lieferung bezahlt war.",
    "Ich kann mich mit dem Passwort nicht mehr anmelden.",
    "Warum sind auf den Rechnungen zwei Pakete aufgeführt?",
    "Der Fahrer hat das Paket bei einem Nachbarn abgegeben.",
]

SIGNATURES = [
    "Best regards, Head of Customer Success, Northwind Traders",
    "Sent from my iPhone",
    "This message is confidential and intended only for the named recipient. If you received it "
    "by mistake, delete it and notify the sender.",
    "Kind regards\nSenior Analyst | Research Unit\nExample Ltd, 12 Harbour Road",
    "Please consider the environment before printing",
]


def learn(contents, *, base=None, keep_words=(), rows=None, **options):
    return learn_pipeline(
        lambda: iter(contents),
        Preprocessing(**options),
        base=base,
        keep_words=keep_words,
        rows=rows,
    )


def kinds(pipeline, content):
    return [(token.text, token.kind) for token in pipeline.tokens(content)]


def known(pipeline, content):
    return [pipeline.words[t.word] for t in pipeline.tokens(content) if t.kind == "known"]


def counted(pipeline, content):
    return [pipeline.words[word] for token in pipeline.tokens(content) for word in token.words]


def signed(texts, separator="\n\n"):
    """Every second text ends in one of the signatures."""
    return [
        text + separator + SIGNATURES[n // 2 % 5] if n % 2 else text for n, text in enumerate(texts)
    ]


def invented(n_documents, n_words=12, seed=0):
    """Documents with no phrases or repeats."""
    rng = random.Random(seed)
    words = ["".join(rng.choices("bcdfgkmprtvz", k=6)) for _ in range(300)]
    return [" ".join(rng.choices(words, k=n_words)) for _ in range(n_documents)]
