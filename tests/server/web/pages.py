"""The pages as a user meets them: by labels, roles and visible text."""

import csv
import io
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.support.tickets import THEMES, TICKETS

WIDE = {"width": 1280, "height": 900}
PHONE = {"width": 320, "height": 640}


def dated_tickets():
    """Billing in January, login in February and delivery in April."""
    months = {"billing": 1, "login": 2, "delivery": 4}
    return [
        ticket | {"date": f"2024-{months[ticket['metadata']['theme']]:02}-15"} for ticket in TICKETS
    ]


def seeded_model(api, corpus, **fields):
    """The id of a model whose topics 0, 1 and 2 are billing, login and delivery."""
    seeds = zip(THEMES, ["invoice", "password", "parcel"], strict=True)
    seed_words = [{"name": name, "words": [word]} for name, word in seeds]
    return api.train(corpus, 3, seed_words=seed_words, **fields)


def file(name, text):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": text.encode()}


class Pages:
    """On exit, fails if a page logged an error, opened an alert or asked outside `url`."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self._faults = []
        self._expected = []
        self._listeners = {
            "console": self._on_console,
            "pageerror": lambda error: self._faults.append(error.stack),
            "dialog": lambda dialog: (self._faults.append("an alert"), dialog.dismiss()),
            "request": self._on_request,
        }

    def __enter__(self):
        self.page.set_viewport_size(WIDE)
        for event, listener in self._listeners.items():
            self.page.on(event, listener)
        return self

    def __exit__(self, *_):
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)
        self.page.unroute_all()
        if self.page.url.startswith(self.url):
            self.page.evaluate("sessionStorage.clear()")  # what one test typed
        self.page.goto("about:blank")
        assert self._faults == []

    def _on_console(self, message):
        is_expected = any(text in message.text for text in self._expected)
        if message.type in ("error", "warning") and not is_expected:
            self._faults.append(f"{message.text} {message.location['url']}")

    def _on_request(self, request):
        if not request.url.removeprefix("blob:").startswith(f"{self.url}/"):
            self._faults.append(f"a request for {request.url}")

    def expect_status(self, *statuses):
        """Chromium logs every refused request as an error."""
        self._expected += [f"a status of {status}" for status in statuses]

    def expect_no_answer(self):
        self._expected.append("net::ERR_FAILED")

    def open(self, route=""):
        self.page.evaluate("document.querySelector('h1')?.remove()")
        self.page.goto(f"{self.url}/#/{route}")
        self.page.locator("h1").wait_for()
        self.settle()

    def settle(self):
        self.page.locator("[aria-busy=true], .chart:empty").first.wait_for(state="detached")

    def all(self, selector):
        return self.page.locator(selector)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def shows(self, text):
        expect(self.page.locator("body")).to_contain_text(text)

    def choose(self, *files):
        self.field("Choose files").set_input_files(list(files))

    def drop(self, *paths):
        """As from a file manager, which is the only way for a page to get a dropped folder."""
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        session = self.page.context.new_cdp_session(self.page)
        for step in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": step, "x": 9, "y": 99, "data": data})
        session.detach()

    def agree(self, label):
        self.page.get_by_role("dialog").get_by_role("button", name=label, exact=True).click()

    def lose_next_reply(self, pattern):
        """The service gets the next such POST, and the page hears nothing."""
        self.expect_no_answer()

        def lose(route):
            if route.request.method != "POST":
                route.fallback()
                return
            route.fetch()
            route.abort()
            self.page.unroute(pattern)

        self.page.route(pattern, lose)

    def reload(self):
        self.page.reload()
        self.page.locator("h1").wait_for()
        self.settle()

    def download(self, button):
        """The file's name and its bytes."""
        with self.page.expect_download() as started:
            button.click()
        return started.value.suggested_filename, Path(started.value.path()).read_bytes()

    def read(self, model, text):
        self.open(f"models/{model}/read")
        self.field("Text").fill(text)
        self.button("Read").click()
        self.all(".text").wait_for()

    def overflow(self):
        """How far the page scrolls sideways, in pixels."""
        return self.all("html").evaluate("root => root.scrollWidth - root.clientWidth")


def shown(pages):
    """The version that the page is on."""
    return re.search(r"models/(\w+)", pages.page.url)[1]


def topic(pages, name):
    return pages.all(".topic-buttons button").filter(has_text=name)


def said(pages, text):
    expect(pages.all("#toast")).to_contain_text(text)


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def two_texts(n_rows=10, header="Note,Body"):
    rows = [f'"{TICKETS[n]["text"]}","{TICKETS[n + 20]["text"]}"' for n in range(n_rows)]
    return "\n".join([header, *rows])


def text_heads(pages):
    return pages.all("th:has(.tag.strong) bdi")
