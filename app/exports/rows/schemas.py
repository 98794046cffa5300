from pydantic import Field

from app.http.delimited import DecimalMark, DelimiterName
from app.http.download import Format
from app.tagging.filters import RowFilter


class AssignmentsQuery(RowFilter):
    format: Format = "csv"
    delimiter: DelimiterName = Field(
        "comma", description="For CSV. Where decimals have a comma, Excel expects `semicolon`."
    )
    decimal: DecimalMark = None
    with_id: bool = Field(False, description="Adds `slda_id`, for rows whose id was generated.")
