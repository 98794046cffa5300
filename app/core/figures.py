"""Numbers as people read them, in commands and reports alike."""

from decimal import ROUND_HALF_UP, Decimal, localcontext


class Figure(float):
    """In an f-string its halves go away from zero, as on the pages and in a spreadsheet."""

    def __format__(self, form: str) -> str:
        # Arithmetic can leave a half just short of itself, so the last digits are dropped first.
        with localcontext(rounding=ROUND_HALF_UP):
            return format(Decimal(f"{float(self):.15g}"), form)
