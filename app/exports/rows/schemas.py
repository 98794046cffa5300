from pydantic import Field

from app.http.delimited import DecimalMark, DelimiterName
from app.http.download import Format
from app.tagging.filters import RowFilter
from app.tagging.tagging import Latest


class ModelDocTopicsQuery(RowFilter):
    latest: Latest = True


class AssignmentsQuery(RowFilter):
    format: Format = "csv"
    delimiter: DelimiterName = Field(
        "comma", description="For CSV. Where decimals have a comma, Excel expects `semicolon`."
    )
    decimal: DecimalMark = None
    with_id: bool = Field(False, description="Adds `slda_id`, for rows whose id was generated.")


class ModelAssignmentsQuery(AssignmentsQuery):
    latest: Latest = True
