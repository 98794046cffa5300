from html.parser import HTMLParser


class Page(HTMLParser):
    """The text of each section, and every tag and attribute."""

    def __init__(self, html):
        super().__init__()
        self.sections, self.names = {"head": ""}, set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}
        if tag == "section":
            self.sections[dict(attributes)["id"]] = ""

    def handle_data(self, data):
        self.sections[next(reversed(self.sections))] += data


def report(api, path, **query):
    response = api.get(f"/v1/{path}/report", params=query)
    if response.status_code == 202:
        api.run_jobs()
        response = api.get(f"/v1/{path}/report", params=query)
    return response
