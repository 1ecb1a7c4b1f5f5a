"""A project's settings, checked in one place for the pages, the API and the command line."""

import os
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from fewlabel.errors import FewlabelError
from fewlabel.learners import check_learner

Sampling = Literal["entropy", "margin", "least-confidence", "random"]
SAMPLINGS: tuple[Sampling, ...] = get_args(Sampling)

AUTO_ENCODER = "auto"
NO_ENCODER = "none"


class Settings(BaseModel):
    """Each description finishes the sentence "The … must be"."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    budget: int = Field(
        default=500, ge=1, le=5_000_000, description="a whole number from 1 to 5,000,000"
    )
    batch: int = Field(default=10, ge=1, le=1000, description="a whole number from 1 to 1,000")
    threshold: float = Field(
        default=0.85, gt=0, lt=1, description="above 0 and below 1 (0.85 is 85%)"
    )
    target_accuracy: float = Field(
        default=0.95, gt=0, le=1, description="above 0 and at most 1 (0.95 is 95%)"
    )
    sampling: Sampling = Field(default="entropy", description=f"one of {', '.join(SAMPLINGS)}")
    learner: str = Field(default="auto", description="a learner's name")
    encoder: str = Field(
        default=AUTO_ENCODER,
        min_length=1,
        max_length=500,
        description="auto, none, a model or a folder",
    )
    multi_label: bool = Field(default=False, description="true or false")
    offer_none: bool = Field(default=False, description="true or false")
    context_columns: tuple[str, ...] = Field(
        default=(), max_length=20, description="up to 20 columns"
    )
    overlap_share: float = Field(default=0, ge=0, le=1, description="from 0 to 1 (0.1 is 10%)")
    overlap_people: int = Field(default=2, ge=2, le=20, description="a whole number from 2 to 20")

    @field_validator("sampling", "learner", mode="before")
    @classmethod
    def _in_lower_case(cls, name: Any) -> Any:
        return name.strip().lower() if isinstance(name, str) else name

    @field_validator("encoder")
    @classmethod
    def _same_from_any_folder(cls, name: str) -> str:
        if name.lower() in (AUTO_ENCODER, NO_ENCODER):
            return name.lower()
        if not name.isprintable():
            raise ValueError
        return os.path.realpath(name) if os.path.isdir(name) else name  # noqa: PTH112

    @property
    def measure(self) -> str:
        """What the estimate and the target are of."""
        return "micro-F1" if self.multi_label else "accuracy"

    def changed(self, /, **changes: Any) -> Self:
        """A copy with the given values; None leaves a setting as it is."""
        given = {name: value for name, value in changes.items() if value is not None}
        if unknown := given.keys() - Settings.model_fields.keys():
            raise FewlabelError(f"There is no setting called {min(unknown)!r}.")
        try:
            settings = self.model_validate(self.model_dump() | given)
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            rule = Settings.model_fields[name].description
            raise FewlabelError(
                f"The {name.replace('_', ' ')} must be {rule}, not {problem['input']!r}."
            ) from None
        if settings.learner != self.learner or settings.multi_label != self.multi_label:
            check_learner(settings.learner, multi_label=settings.multi_label)
        return settings
