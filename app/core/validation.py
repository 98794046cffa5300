"""Validation that gives up early: a fault in each item of a long list would take gigabytes."""

from typing import Any

from pydantic import BaseModel, GetCoreSchemaHandler, model_validator
from pydantic_core import CoreSchema

_MOST_FIELDS = 100


def _fail_fast(schema: Any) -> None:
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple", "set", "dict"):
            schema["fail_fast"] = True
        schema = list(schema.values())
    if isinstance(schema, list | tuple):
        for part in schema:
            _fail_fast(part)


class FailsFast(BaseModel):
    """Of each list or mapping in it, only the first bad item is reported."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        _fail_fast(schema)
        return schema

    @model_validator(mode="before")
    @classmethod
    def _few_fields(cls, given: Any) -> Any:
        if type(given) is dict and len(given) > _MOST_FIELDS:
            known = ", ".join(cls.model_fields)
            raise ValueError(f"it has {len(given):,} fields. The fields are {known}")
        return given
