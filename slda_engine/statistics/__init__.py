"""What topics say about a corpus's groups and scores, and how surely."""

from slda_engine.statistics.contrasts import Design, contrasts
from slda_engine.statistics.effects import effects
from slda_engine.statistics.estimates import Estimates, q_values
from slda_engine.statistics.overlaps import overlapping_differences
from slda_engine.statistics.rows import Rows

__all__ = [
    "Design",
    "Estimates",
    "Rows",
    "contrasts",
    "effects",
    "overlapping_differences",
    "q_values",
]
