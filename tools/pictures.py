"""Takes the docs' pictures of the real pages, on a fresh demo."""

import argparse
import io
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, Page, sync_playwright

from app.server.demo.tickets import make_tickets
from slda_client import Client

IMAGES = Path(__file__).parents[1] / "docs" / "images"
CHROMIUM = "chromium-headless-shell"
WIDTH = 1100
TICKET = "Your staff were very friendly, but my card was charged twice. The courier lost my parcel."


@contextmanager
def demo() -> Iterator[str]:
    """The address of a new service, whose demo has been trained."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [str(Path(sys.executable).with_name("slda")), "serve", "--demo", f"--port={port}"]
    with tempfile.TemporaryDirectory() as folder:
        settings = {"SLDA_DATABASE_URL": f"sqlite:///{folder}/slda.db", "SLDA_LOG_LEVEL": "error"}
        with subprocess.Popen(command, env=os.environ | settings) as service:
            try:
                with Client(url, retries=10) as client:
                    client.wait(client.models.get("demo"))
                yield url
            finally:
                service.terminate()


class Camera:
    """Each public method takes the picture of its name."""

    def __init__(self, page: Page, url: str) -> None:
        self._page, self._url = page, url

    def overview(self) -> bytes:
        self._open("models/demo", 820)
        return self._page.screenshot()

    def workbench(self) -> bytes:
        self._open("models/demo/workbench?q=but", 1040)
        for row in (1, 2):
            self._page.get_by_role("checkbox").nth(row).check()
        return self._page.screenshot()

    def reader(self) -> bytes:
        self._open("models/demo/read", 600)
        self._page.get_by_label("Text", exact=True).fill(TICKET)
        self._button("Read").click()
        self._page.locator(".text").wait_for()
        self._settle()
        return self._page.screenshot()

    def changes(self) -> bytes:
        with Client(self._url) as client:
            client.models.new_subjects("demo")  # This waits for the search.
        return self._card("models/demo/changes", "What changed", 708)

    def trends(self) -> bytes:
        return self._card("models/demo/trends?by=month", "Trends", 650)

    def compare(self) -> bytes:
        return self._card("models/demo/compare?by=column:channel", "Compare", 840)

    def impact(self) -> bytes:
        return self._card("models/demo/impact", "Impact", 750)

    def report(self) -> bytes:
        with Client(self._url) as client, tempfile.TemporaryDirectory() as folder:
            client.models.download_report("demo", path := Path(folder, "report.html"))
            self._page.set_viewport_size({"width": 960, "height": 1200})
            self._page.goto(path.as_uri())
            return self._page.screenshot()

    def agreement(self) -> bytes:
        rows = [
            {
                "text": ticket.text,
                "metadata": {"Category": "; ".join(ticket.subjects) if n % 5 == 0 else ""},
            }
            for n, ticket in enumerate(make_tickets()[:1000])
            if ticket.subjects
        ]
        with Client(self._url) as client:
            corpus = client.corpora.create(rows, name="Coded tickets (made up)")
            model = client.wait(client.models.create(corpus.id, label_column="Category"))
        return self._card(f"models/{model.id}", "Agreement with your labels", 480)

    def erase(self) -> bytes:
        self._open("corpora/cor_demo", 900)
        self._page.get_by_label("Ids to erase").fill("T-1222\nT-1289\nT-1631")
        self._button("Erase…").click()
        return self._page.get_by_role("dialog").screenshot()

    def _button(self, name: str) -> Locator:
        return self._page.get_by_role("button", name=name, exact=True)

    def _open(self, route: str, height: int) -> None:
        self._page.set_viewport_size({"width": WIDTH, "height": height})
        self._page.goto("about:blank")
        self._page.goto(f"{self._url}/#/{route}", wait_until="networkidle")
        self._page.locator("h1").wait_for()
        self._settle()

    def _settle(self) -> None:
        self._page.locator("[aria-busy=true], .chart:empty").first.wait_for(state="detached")

    def _card(self, route: str, title: str, height: int) -> bytes:
        """The top of one card of a page."""
        self._open(route, 2000)
        box = self._page.get_by_role("region", name=title, exact=True).bounding_box()
        assert box, f"The card {title} is not shown."
        box["height"] = min(box["height"], height)
        return self._page.screenshot(clip=box)


def main() -> None:
    pictures: dict[str, Callable[[Camera], bytes]] = {
        name: method for name, method in vars(Camera).items() if not name.startswith("_")
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(pictures)}; by default, all")
    chosen = {name: pictures[name] for name in parser.parse_args().names or pictures}
    with demo() as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which(CHROMIUM))
        camera = Camera(browser.new_page(), url)
        for name, take in chosen.items():
            # A palette makes the file a third of the size.
            picture = Image.open(io.BytesIO(take(camera))).convert("RGB")
            picture.quantize(256).save(IMAGES / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
