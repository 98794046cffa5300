"""Texts a second through `/infer` on a model with an encoder, against the encoder alone."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from joblib import cpu_count

from app.encoders.assembly import assemble
from app.encoders.conversion import fastest_encoder
from app.encoders.sources import open_source
from benchmarks.cache import Arrays, cached, digest
from benchmarks.context import Context
from benchmarks.dataset import read_rows
from benchmarks.report import Figures, Report, Target, hardware, table
from benchmarks.service import WITH_ENCODER, Service, code_version
from benchmarks.traffic import post_each

N_TOPICS = 50
N_CLIENTS = 4
N_UNSEEN = 800
N_TRAINING = 2000
ROUNDS = 3
SIZES = (1, 100)  # documents in a request
MIN_SHARE = 0.8


def measure(context: Context) -> Figures:
    [corpus, *_] = context.preferred("banking77-test", "stackoverflow")
    texts = sorted({row["text"] for row in read_rows(context.path(corpus))})
    texts = random.Random(0).sample(texts, min(len(texts), N_UNSEEN + N_TRAINING))
    key = f"encoder_serving/{digest(*texts, code_version(), hardware())}"
    rates = cached(key, partial(_contest, texts))
    return {
        "corpus": corpus,
        "rates": {
            str(size): {side: float(rates[side][place]) for side in rates}
            for place, size in enumerate(SIZES)
        },
    }


def _contest(texts: list[str]) -> Arrays:
    """The sides take turns, so that a slow spell of the machine falls on both."""
    n_unseen = min(N_UNSEEN, len(texts) // 3)
    best = {side: np.zeros(len(SIZES)) for side in ("http", "bare")}
    with Service() as service, ThreadPoolExecutor(cpu_count()) as pool:
        model = service.train(texts[n_unseen:], N_TOPICS, WITH_ENCODER)
        route = f"/v1/models/{model['id']}/infer"
        encoder = fastest_encoder(assemble(open_source(model["encoder"]["name"]), None))
        for place, size in [*enumerate(SIZES)] * ROUNDS:
            batches = [texts[:n_unseen][start : start + size] for start in range(0, n_unseen, size)]
            bodies = [{"documents": batch} for batch in batches]
            traffic = post_each(service.server.port, route, bodies, N_CLIENTS)
            if set(traffic.statuses) != {200}:
                raise RuntimeError(f"{route} gave these statuses: {dict(traffic.statuses)}")
            start = time.perf_counter()
            list(pool.map(encoder.encode, batches))
            for side, seconds in (("bare", time.perf_counter() - start), ("http", traffic.seconds)):
                best[side][place] = max(best[side][place], n_unseen / seconds)
    return best


def report(figures: Figures) -> Report:
    rows, targets = [], []
    for size, rates in figures["rates"].items():
        http, bare = rates["http"], rates["bare"]
        rows.append([figures["corpus"], size, f"{http:,.0f}", f"{bare:,.0f}", f"{http / bare:.0%}"])
        requests = "one document" if size == "1" else f"batches of {size}"
        wanted = f"{MIN_SHARE:.0%} of the bare encoder's throughput, for {requests}"
        met = http / bare >= MIN_SHARE
        targets.append(Target("HTTP inference with an encoder", wanted, f"{http / bare:.0%}", met))
    header = ["texts a second", "in each request", "`/infer`", "bare encoder", "share"]
    return Report(table(header, rows), targets)
