import pytest

from app.core.figures import Figure


@pytest.mark.parametrize(
    ("value", "form", "written"),
    [
        (0.125, ".0%", "13%"),
        (114 / 400, ".0%", "29%"),
        (0.3 - 0.2375, "+.1%", "+6.3%"),
        (-2.675, "+,.2f", "-2.68"),
        (1234.5, ",.0f", "1,235"),
        (0.12499, ".0%", "12%"),
        (1e-7, ".2f", "0.00"),
    ],
)
def test_halves_go_away_from_zero(value, form, written):
    assert format(Figure(value), form) == written
