"""The codes that a user brings to a training."""

from typing import Annotated

from pydantic import AfterValidator, Field, field_validator

from app.codebook.spelling import name_key, tidy
from app.core.errors import quoted
from app.http.schemas import Name, RequestBody

Passage = Annotated[str, Field(max_length=5000)]


class Code(RequestBody):
    name: Name
    description: Passage | None = Field(None, description="What rows with this code say.")
    examples: list[Passage] = Field(
        default_factory=list, max_length=100, description="Texts that have this code."
    )
    theme: Name | None = None
    label: Name | None = Field(
        None, description="What `label_column` calls it, if not by its name, such as `12`."
    )

    @field_validator("name")
    @classmethod
    def _is_filled(cls, name: str) -> str:
        if not (name := tidy(name)):
            raise ValueError("it is blank")
        return name

    @property
    def spellings(self) -> list[str]:
        return [self.name, self.label] if self.label else [self.name]


def _all_differ(codes: list[Code]) -> list[Code]:
    owners: dict[str, Code] = {}
    for code in codes:
        for spelling in code.spellings:
            if owners.setdefault(name_key(spelling), code) is not code:
                raise ValueError(f"two codes are called {quoted(spelling)}. Give each its own name")
    return codes


Codebook = Annotated[list[Code], AfterValidator(_all_differ)]
