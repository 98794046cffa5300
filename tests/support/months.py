"""The demo's tickets as documents, few of which raise two things. App crashes begin in October."""

from functools import cache

from app.server.demo.tickets import make_tickets

CRASHES = "app crashes"


@cache
def _tickets():
    return make_tickets(complaints=0.06, compliments=0)


def tickets(*months, without=(), step=1):
    return [
        {
            "id": f"T-{number}",
            "text": ticket.text,
            "date": ticket.date.isoformat(),
            "metadata": {
                "channel": ticket.channel,
                "plan": ticket.plan,
                "satisfaction": ticket.satisfaction,
                "weight": 1 + number % 3,
            },
        }
        for number, ticket in enumerate(_tickets())
        if ticket.date.month in months and not set(without) & set(ticket.subjects)
    ][::step]


def about(subject, documents):
    """The ids of those that mention it."""
    return {d["id"] for d in documents if subject in _tickets()[int(d["id"][2:])].subjects}
