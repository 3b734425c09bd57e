"""What one entry of a `datasets.yaml` may say."""

from datetime import date
from pathlib import PurePosixPath
from typing import Annotated, Any, Self, TypeVar
from urllib.parse import unquote, urlsplit

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    field_validator,
    model_validator,
)

from forecast_bench.reading.options import ReadOptions

T = TypeVar("T")
READING_FIELDS = ReadOptions.__annotations__.keys()


def _as_text(value: object) -> object:
    """YAML turns an unquoted date or year into something else."""
    if isinstance(value, list):
        return list(map(_as_text, value))
    return str(value) if isinstance(value, date) or type(value) is int else value


Text = Annotated[str, BeforeValidator(_as_text)]
Count = Annotated[int, Field(strict=True, gt=0)]
Several = Annotated[
    tuple[T, ...], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [v])
]


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Address(Fields):
    url: str
    sha256: str
    file: str | None = None  # its name in the data folder; the end of the address by default

    @property
    def name(self) -> str:
        return self.file or PurePosixPath(unquote(urlsplit(self.url).path)).name

    @field_validator("url")
    @classmethod
    def _is_on_the_web(cls, url: str) -> str:
        if urlsplit(url).scheme not in ("http", "https"):
            raise ValueError("it must begin with https:// or http://")
        return url

    @field_validator("sha256")
    @classmethod
    def _is_a_hash(cls, digits: str) -> str:
        if len(digits) != 64 or digits.strip("0123456789abcdefABCDEF"):
            raise ValueError("it must be the 64 hexadecimal digits that sha256sum prints")
        return digits.lower()

    @model_validator(mode="after")
    def _stays_in_the_data_folder(self) -> Self:
        if self.name in ("", ".", "..") or any(mark in self.name for mark in "/\\:\0"):
            raise ValueError("give 'file' a plain name, with no folder, to keep the download under")
        return self


class Choices(Fields):
    """The fields that a user may also set as parameters, as in `sp500(symbols=['AAPL'])`."""

    series: Several[Text] = Field((), validation_alias=AliasChoices("series", "symbols"))
    start: Text | None = None
    end: Text | None = None
    known: Several[Text] = ()
    past: Several[Text] = ()
    returns: bool = False


class Entry(Choices):
    summary: str = ""
    source: Text = ""
    credit: Text = ""
    licence: Text = Field("", validation_alias=AliasChoices("licence", "license"))
    family: Text | None = None
    only_when_named: bool = False

    file: Several[str] = ()
    download: Several[Address] = ()
    loader: str | None = None  # "module:function" inside the package that owns the catalogue
    arguments: dict[str, Any] = {}

    reading: ReadOptions = ReadOptions()  # written among the other fields

    season: Several[Count] = ()
    horizon: Count | None = None
    windows: Count | None = None
    step: Count | None = None
    test_size: PositiveFloat | None = None
    test_start: Text | None = None
    test_end: Text | None = None
    refit: Count | None = None
    steps: dict[str, Any] = Field({}, validation_alias="with")
    gap: Count | None = None

    @model_validator(mode="before")
    @classmethod
    def _gathers_reading_options(cls, given: dict[Any, Any]) -> dict[Any, Any]:
        reading = given.keys() & READING_FIELDS - cls.model_fields.keys()
        rest = {name: value for name, value in given.items() if name not in reading}
        return {"reading": {name: _as_text(given[name]) for name in reading}} | rest

    @field_validator("test_size")
    @classmethod
    def _is_a_share_or_steps(cls, size: float | None) -> float | None:
        if size and size > 1 and size % 1:
            raise ValueError("it must be a fraction below 1 or a whole number of steps")
        return size

    @model_validator(mode="after")
    def _places_windows_one_way(self) -> Self:
        if self.test_size and (self.windows or self.test_start):
            raise ValueError("'test_size' cannot be combined with 'windows' or 'test_start'")
        return self

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.file and self.download:
            raise ValueError("it has both 'file' and 'download'; keep one")
        if not (self.file or self.download or self.loader):
            raise ValueError("it needs a 'file', or a 'download' with 'url' and 'sha256'")
        return self
