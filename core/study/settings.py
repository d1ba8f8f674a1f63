"""The settings of `study.toml`. docs/settings.md describes each one."""

import math
import re
from collections.abc import Iterable
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, field_serializer, model_validator

from convolens.core import limits
from convolens.core.errors import listing, suggestion
from convolens.core.readers.encodings import Encodings, possible_encodings, standard_name
from convolens.core.readers.faces.settings import Face
from convolens.core.readers.text import column_key
from convolens.core.readers.transcripts.settings import Transcripts
from convolens.core.section import AnyCase, Section, Words, as_list
from convolens.core.signals.descriptors import DEFAULT_DESCRIPTORS, DESCRIPTORS, STATISTICS
from convolens.core.signals.face_track import action_unit
from convolens.core.study.outcome_settings import OutcomeSettings, YesNoCoding, outcome_tables
from convolens.core.study.table_files import FeaturesFile, RatingsFile, Sheet, TableLayout


def _action_units(names: list[str]) -> list[str]:
    """`AU4`, `au04_r` and 4 are all AU04."""
    units = []
    for name in names:
        match = re.fullmatch(r"(?:au)?[ _]?(\d{1,2})(?:_r)?", name.lower())
        if match is None:
            raise ValueError('name each like "AU12"')
        units.append(action_unit(match[1]))
    return list(dict.fromkeys(units))


def _lower_case(names: list[str]) -> list[str]:
    return list(dict.fromkeys(name.lower() for name in names))


def _distinct_columns(titles: list[str]) -> list[str]:
    """Without the titles that repeat an earlier one in another spelling."""
    by_key: dict[str, str] = {}
    for title in titles:
        by_key.setdefault(column_key(title), title)
    if "" in by_key:
        raise ValueError("each should be a column's title")
    return list(by_key.values())


def _among(known: Iterable[str]) -> AfterValidator:
    """Accepts these names, in any letter case."""
    spelling = {name.lower(): name for name in known}

    def check(names: list[str]) -> list[str]:
        if not all(name.lower() in spelling for name in names):
            raise ValueError(f"choose from {listing(spelling.values(), 30)}")
        return list(dict.fromkeys(spelling[name.lower()] for name in names))

    return AfterValidator(check)


Share = Annotated[float, Field(gt=0, le=1)]
Titles = Annotated[Words, AfterValidator(_distinct_columns), Field(max_length=limits.COVARIATES)]
CONTROLS = ("unmasked", "speech_timing", "shuffled", "static", "each_unit")
REGISTERED = "registered"  # In `decisions.learners`: every learner that the user has registered.
LEARNERS = ("forest", "multiscale", "logistic", REGISTERED)
DEFAULT_COVARIATES = ("duration", "missing", "people")
ANALYSES = ("permutation", "seeds", "minutes", "sensitivity", "groups")
Value = TypeVar("Value")
Options = Annotated[list[Annotated[Value, AnyCase]], BeforeValidator(as_list), Field(min_length=1, max_length=20)]


class Intervals(Section):
    """How a conversation is cut into the stretches that features describe."""

    seconds: float = Field(60, gt=0, le=limits.SECONDS)
    count: int | None = Field(None, ge=1, le=limits.INTERVALS)
    parts: int | None = Field(None, ge=1, le=limits.INTERVALS)
    whole: bool | None = None

    @model_validator(mode="after")
    def _one_way_to_cut(self) -> "Intervals":
        if self.parts and ("seconds" in self.model_fields_set or self.count):
            raise ValueError("'parts' cuts each conversation into equal parts, so take out 'seconds' and 'count'")
        return self

    @field_serializer("seconds")
    def _seconds_if_used(self, seconds: float) -> float | None:
        return None if self.parts else seconds

    @property
    def limit(self) -> int | None:
        """How many intervals are looked at, if the later ones must reach no feature."""
        return None if self.whole else self.count


class Tracking(Section):
    """Making face tracks from video."""

    tracker: Annotated[Literal["openface", "py-feat"] | None, AnyCase] = None
    openface: str | None = None
    face_score: float = Field(0.5, gt=0, le=1)


class Transcription(Section):
    """Making transcripts from sound."""

    enabled: bool = False
    model: str = "openai/whisper-small"


class Speech(Section):
    """Telling when each person speaks."""

    threshold_db: float | None = Field(None, lt=0)
    with_laughter: bool = False
    transcript_times: Annotated[Literal["check", "trust", "ignore"], AnyCase] = "check"
    turn_taking: bool = True
    from_video: bool = True


class Audio(Section):
    """The acoustic features."""

    descriptors: Annotated[Words, _among(DESCRIPTORS)] = Field(list(DEFAULT_DESCRIPTORS), min_length=1)
    statistics: Annotated[Words, _among(STATISTICS)] = Field(list(STATISTICS), min_length=1)


class Text(Section):
    """The features of what was said."""

    similarity: bool = True
    model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Decisions(YesNoCoding):
    column: str = "decision"
    hold_out: Annotated[Literal["counterparts", "participant"], AnyCase] = "counterparts"
    missing: Annotated[Literal["median", "complete_cases"], AnyCase] = "median"
    learners: Annotated[Words, AfterValidator(_lower_case)] = Field(list(LEARNERS), min_length=1)
    clip_outliers: float = Field(0, ge=0, lt=0.5)
    each_modality: bool = True
    logistic_c: float = Field(1.0, gt=0)
    training_shares: list[Share] = [0.25, 0.5, 0.75, 1.0]


class Search(Section):
    n_estimators: Options[Annotated[int, Field(ge=1, le=5000)]] = [100]
    max_depth: Options[PositiveInt | Literal["none"]] = [5, 10]
    min_samples_split: Options[Annotated[int, Field(ge=2)]] = [2, 20]
    min_samples_leaf: Options[PositiveInt] = [2, 8]
    max_features: Options[Literal["log2", "sqrt"] | Share] = ["sqrt"]
    class_weight: Options[Literal["none", "balanced"]] = ["none", "balanced"]
    max_samples: Annotated[int, Field(ge=100)] | Literal["all"] = "all"
    inner_folds: PositiveInt | Literal["all"] = 15

    @model_validator(mode="after")
    def _small_enough(self) -> "Search":
        if math.prod(len(options) for _, options in self if isinstance(options, list)) > limits.GRID:
            raise ValueError(f"the grid is over the limit of {limits.GRID:,} settings")
        return self


class Removal(Section):
    """Removing the least important features, round by round."""

    enabled: bool = False
    percentile: float = Field(5, gt=0, lt=100)
    floor: PositiveInt = 10
    patience: PositiveInt = 3
    tolerance: float = Field(0.01, ge=0)


class Topics(Section):
    """Telling a conversation's topic from the faces."""

    column: str = "topic"
    action_units: Annotated[Words, AfterValidator(_action_units)] = Field(["AU04", "AU06", "AU12"], min_length=1)
    seconds: Annotated[float, Field(ge=1)] | Literal["whole"] | None = None
    average_first: bool = True
    model: str = "microsoft/resnet-18"
    controls: Annotated[Words, _among(CONTROLS)] = list(CONTROLS)
    segment_minutes: list[Annotated[float, Field(gt=0)]] = Field([2, 3, 4, 5, 6, 7], max_length=20)
    episode_threshold: float | None = None
    scale_descriptors: bool = True


class Statistics(Section):
    """The tests and confidence intervals of the main models."""

    permutations: int = Field(199, ge=19, le=99_999)
    effect_permutations: int = Field(4999, ge=199, le=99_999)
    stability_permutations: int = Field(3, ge=0, le=100)
    bootstraps: int = Field(10_000, ge=100, le=100_000)
    resample: Annotated[Literal["independent_units", "participants"], AnyCase] = "independent_units"
    raw_auc: bool = False
    as_published: bool = False
    refuse_leaks: bool = True


class Hypothesis(Section):
    """A behaviour that was expected to go with an outcome. What is left out must follow from the rest."""

    outcome: str = Field(min_length=1)
    name: str = Field(min_length=1)
    side: Annotated[str | None, AnyCase] = None
    modality: str | None = None
    group: Annotated[str, BeforeValidator(str)] | None = None

    @property
    def title(self) -> str:
        return f"The hypothesis about '{self.name}' and '{self.outcome}'"


class Analyses(Section):
    """Further analyses, which take longer."""

    run: Annotated[Words, _among(ANALYSES)] = []
    permutations: int = Field(99, ge=19, le=9999)
    seeds: int = Field(5, ge=1, le=1000)


class Effect(Section):
    """A behaviour that moves a simulated decision by `size` log-odds per standard deviation."""

    modality: str = "visual"
    signal: str
    side: Literal["self", "partner"]
    intervals: list[int]
    size: float
    group: str | None = None
    times: str | None = None  # A second signal, by whose level the first one is multiplied.


class Simulation(Section):
    """What is true of a simulated study."""

    planted: list[Effect] = []
    topics: str | None = None


class Settings(Section):
    """All of `study.toml`. Each section has a class of its own."""

    preset: Annotated[Literal["quick", "standard", "paper"], AnyCase] = "standard"
    seed: int = Field(0, ge=0, lt=2**32)
    language: Annotated[str | None, AnyCase] = None
    encoding: Annotated[str, AfterValidator(standard_name)] | None = None
    missing_values: Annotated[list[float], BeforeValidator(as_list)] | None = None
    outcomes: Annotated[dict[str, OutcomeSettings], BeforeValidator(outcome_tables)] = Field(
        {}, max_length=limits.OUTCOMES
    )
    hypotheses: Annotated[list[Hypothesis], BeforeValidator(as_list)] = Field([], max_length=limits.HYPOTHESES)
    covariates: Titles = []
    categorical: Titles = []
    continuous: Titles = []
    default_covariates: Annotated[Words, _among(DEFAULT_COVARIATES)] = list(DEFAULT_COVARIATES)
    recordings: TableLayout = TableLayout()
    sheets: Annotated[list[Sheet], BeforeValidator(as_list)] = Field([], max_length=50)
    features: FeaturesFile | None = None
    ratings: RatingsFile | None = None
    intervals: Intervals = Intervals()
    tracking: Tracking = Tracking()
    transcription: Transcription = Transcription()
    face: Face = Face()
    transcripts: Transcripts = Transcripts()
    speech: Speech = Speech()
    audio: Audio = Audio()
    text: Text = Text()
    decisions: Decisions = Decisions()
    search: Search = Search()
    removal: Removal = Removal()
    topics: Topics = Topics()
    statistics: Statistics = Statistics()
    analyses: Analyses = Analyses()
    simulation: Simulation | None = None

    @model_validator(mode="after")
    def _possible_outcomes(self) -> "Settings":
        topic = self.outcomes.get("topic", OutcomeSettings())
        is_coded = topic.positive or topic.at_least is not None
        if is_coded or topic.kind not in (None, "classes") or topic.level == "person":
            raise ValueError(
                "the outcome 'topic' is always a conversation's class. For another kind or level, give the outcome "
                'another name, with column = "topic"'
            )
        covariates = {column_key(name) for name in self.covariates}
        for name, outcome in self.outcomes.items():
            title = outcome.column or name
            if not column_key(name) or column_key(title) in ("conversation", "participant", ""):
                raise ValueError(f"'{title}' cannot be an outcome. Name a column that holds what was observed")
            if covariates & {column_key(name), column_key(title)}:
                raise ValueError(f"'{title}' is both an outcome and a covariate. Keep it as one of them")
        for role, title in (("decision", self.decisions.column), ("topic", self.topics.column)):
            if column_key(title) in covariates - {role}:
                raise ValueError(f"'{title}' is the {role} column. To adjust other outcomes for it, name '{role}'")
        return self

    @model_validator(mode="after")
    def _typed_covariates(self) -> "Settings":
        covariates = {column_key(name) for name in self.covariates}
        for name in [*self.categorical, *self.continuous]:
            if column_key(name) not in covariates:
                hint = suggestion(name, self.covariates) or " Add it there"
                raise ValueError(f"'{name}' is listed as categorical or continuous, but not under 'covariates'.{hint}")
        for name in self.continuous:
            if column_key(name) in map(column_key, self.categorical):
                raise ValueError(f"'{name}' is listed as both categorical and continuous. Keep one")
        return self

    @property
    def described_columns(self) -> set[str]:
        """The keys of the columns that hold an outcome or a covariate."""
        outcomes = [outcome.column or name for name, outcome in self.outcomes.items()]
        titles = ["decision", "topic", self.decisions.column, self.topics.column, *outcomes, *self.covariates]
        return {column_key(title) for title in titles}

    @property
    def encodings(self) -> Encodings:
        return possible_encodings(self.language, self.encoding)
