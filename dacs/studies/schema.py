"""The study file, version 1."""

from typing import Annotated, Any

from pydantic import Field, model_validator

from cosim.errors import InputError
from dacs.scenario.fields import Duration, Entry, Id, check_version, one_of

VERSION = 1
MAX_TRIALS = 1_000_000
SAMPLERS = ("sobol", "halton", "latin", "random")
SKELETONS = ("own", "smpl")


class DatasetEntry(Entry):
    """Saves the trials' motion as a labelled data set."""

    skeleton: Annotated[str, one_of("skeleton", SKELETONS)] = "own"
    negatives: Annotated[float, Field(ge=0, le=1)] = 0.0
    clips: Annotated[int, Field(ge=1, le=1000)] = 64
    # It is left out of the fingerprint of a study that does not use it, so older folders resume.
    falls: bool = Field(False, exclude_if=lambda falls: not falls)


class WorkplaceEntry(Entry):
    """Compares the variants as layouts of a workplace. `contact_area` is in cm²."""

    limits: str | None = None
    keep_clear: list[Id] | None = None
    flinch: Annotated[Duration, Field(le=10)] = 1.0
    contact_area: Annotated[float, Field(gt=0, le=1000)] | None = None


class StudyFile(Entry):
    """The whole file. The keys of `set`, of a variant, of `grid` and of `vary` are paths."""

    version: int
    scenario: str
    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS)] = 1
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    sampler: Annotated[str, one_of("sampler", SAMPLERS)] = "sobol"
    link_timeout: Duration = 10.0
    set: dict[str, Any] = {}
    variants: dict[Id, dict[str, Any] | None] = {}
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    vary: Annotated[dict[str, Any], Field(max_length=100)] = {}
    dataset: DatasetEntry | None = None
    workplace: WorkplaceEntry | None = None

    @model_validator(mode="before")
    @classmethod
    def _this_version(cls, data: Any) -> Any:
        check_version(data, VERSION)
        if "avatars" in data:
            raise InputError("this is a scenario; a study names one under 'scenario'")
        return data
