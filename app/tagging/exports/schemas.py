from pydantic import BaseModel, ConfigDict, Field

from app.tagging.exports.delimited import DelimiterName
from app.tagging.exports.download import Format


class AssignmentsQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Format = "csv"
    delimiter: DelimiterName = Field(
        "comma", description="For CSV. Where decimals have a comma, Excel expects `semicolon`."
    )
    with_id: bool = Field(False, description="Adds `slda_id`, for rows whose id was generated.")
