"""A survey in which the theme goes with the region, the month and the rating, and not the plan."""

from random import Random

from tests.support.tickets import THEMES

RATINGS = {"billing": 2, "login": 4, "delivery": 4}
_MIXES = {"North": (6, 2, 2), "South": (2, 4, 4), "West": (2, 4, 4)}


def survey(n_rows=600, **columns):
    """`columns` are functions of a row's number and of its other columns."""
    chance, rows = Random(1), []
    for number in range(n_rows):
        [region], month = chance.choices(list(_MIXES), (3, 5, 2)), chance.randint(1, 6)
        billing, login, delivery = _MIXES[region]
        [theme] = chance.choices(list(RATINGS), (billing, login * (1 + 4 * (month > 3)), delivery))
        metadata = {
            "region": region,
            "plan": chance.choice(["free", "paid"]),
            "age": chance.randint(18, 80),
            "weight": round(chance.uniform(0.5, 2), 2),
            "rating": RATINGS[theme] + chance.choice([-1, 0, 1]),
        }
        metadata |= {name: cell(number, metadata) for name, cell in columns.items()}
        text = " ".join(chance.sample(THEMES[theme], 2))
        date = f"2024-{month:02}-{chance.randint(1, 28):02}"
        rows.append({"id": f"r{number}", "text": text, "date": date, "metadata": metadata})
    return rows
