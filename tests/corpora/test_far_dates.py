import pytest

from app.corpora.values.far_dates import usual_years
from tests.corpora.support import send
from tests.support.api import ok

RECENT = {2022: 30, 2023: 30, 2024: 30}


@pytest.mark.parametrize(
    ("n_rows", "far"),
    [
        (RECENT | {9999: 1}, [9999]),
        (RECENT | {1: 200, 9999: 200}, [1, 9999]),
        (RECENT | {1900: 1, 1970: 2, 2204: 1}, [1900, 1970, 2204]),
        ({2024: 5, 1970: 1}, [1970]),
        (RECENT | {2009: 1}, []),
        (RECENT | {1970: 30}, []),
        ({1800: 1, 1850: 1, 1900: 1, 1950: 1}, []),
        ({1790: 1, **dict.fromkeys(range(1850, 2000), 1)}, []),
        ({1950: 1, 2024: 1}, []),
    ],
)
def test_only_years_far_from_the_rest_are_left_out(n_rows, far):
    usual = usual_years(n_rows)
    assert [year for year in sorted(n_rows) if year not in usual] == far


def test_an_upload_points_them_out(api):
    [warning] = ok(send(api, "text,date\nlate,2024-01-01\nlost,9999-12-31\n"))["warnings"]
    assert "the year 9999" in warning
