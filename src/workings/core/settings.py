"""Settings: from arguments, then `WORKINGS_*` variables, then one TOML file."""

import dataclasses
import os
import tomllib
from pathlib import Path
from typing import Any, Literal

import platformdirs

from workings.core.answers import Confidence
from workings.core.errors import UsageError
from workings.core.files import read_text
from workings.core.model_options import ModelOptions, checked_model_options
from workings.core.text import did_you_mean

SETTINGS_VERSION = 1
SANDBOX_SETTINGS = ("backend", "timeout", "memory_mb", "python")
# Here, so that `--help` can list them without importing them.
STRATEGIES = (
    "pal",
    "calculator",
    "interleave",
    "chain",
    "agent",
    "auto",
    "interpreter",
    "cot",
    "direct",
)


def _setting(default: Any, **bounds: float) -> Any:
    return dataclasses.field(default=default, metadata=bounds)


@dataclasses.dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """How questions are answered.

    Attributes:
        model: The model that writes the programs. See `docs/guides/models.md`.
        base_url: The address of the model's server, if it is not the provider's usual one.
        model_options: Reasoning effort, headers and more for a hosted model. The flag is
            `--model-option K=V`, and the variable holds JSON. See
            `docs/guides/models.md#model-options`.
        cache: Keep the model's replies on disk, and use them again. See
            `docs/guides/production.md#the-reply-cache`.
        strategy: How the model works on a question. By default it is chosen to suit the question.
            See `docs/reference/strategies.md`.
        language: The language of the programs: `python`, `sql`, `javascript`, `bash`, `c`, `cpp`,
            `go` or `rust`. The default is `python`, or `sql` with a database.
        zero_shot: Show the model no worked examples.
        temperature: How freely the model writes its first solution. The default is 0. Further
            samples are drawn more freely.
        seed: Fixes the random numbers of programs, and of the model where it allows that.
        backend: What runs and isolates the programs. See `docs/reference/backends.md`.
        timeout: The seconds that one program may take.
        memory_mb: The megabytes of memory that one program may take.
        python: An interpreter or virtual environment whose packages programs use, in place of the
            one that runs Workings. See `docs/guides/production.md#your-own-python-environment`.
        repairs: How many more tries the model gets after a crash, a time-out, or a missing or
            rejected value.
        max_steps: How many replies the model may give for one solution.
        max_tokens: The tokens that one reply may have. The default is 512 for the embedded model,
            and 4,096 for a hosted one. A reply that is cut off is asked for once more, with 2 or 4
            times the room.
        token_budget: The tokens that the model may write for one answer, reasoning included, as its
            server counts them. With a budget, samples are drawn one at a time.
        time_budget: The seconds allowed for finding one value, after the model has loaded. If they
            run out during the audit, or during the repair of a doubted value, the value stands, and
            the answer says what was left undone.
        checks: Look for signs of a wrong formula. In Python, a list of functions adds checks of
            your own. See `docs/reference/checks.md`.
        audit: Where there is data, try the program's choices about it the other way. Turning off
            `checks` turns this off too. See `docs/guides/audit.md`.
        repair_findings: Send any program that has a finding back to the model, once. One with a
            strong finding is sent back even without this. If the repair gives no value, the first
            value stands.
        samples: The most solutions that take part in a vote. See
            `docs/guides/confidence.md#voting`.
        verify: Confirm the value with a second solution by another route. With `"review"`, which is
            `--review` on the command line, only ask the model if the value makes sense. See
            `docs/guides/confidence.md#verifying`.
        verify_model: Another model, which writes that second solution.
        reward_model: A file from `workings train reward`, which weighs the votes of `samples`.
        min_confidence: Give no answer whose confidence is below this level: `doubtful`,
            `unchecked`, `agreed` or `checked`.
        hide_values: Send no cell of your data to the model. See
            `docs/guides/data.md#hiding-the-values`.
    """

    model: str = "local"
    base_url: str | None = None
    model_options: ModelOptions | None = dataclasses.field(default=None, repr=False, hash=False)
    cache: bool = False
    strategy: str | None = None
    language: str | None = None
    zero_shot: bool = False
    temperature: float | None = _setting(None, ge=0, le=2)
    seed: int | None = _setting(None, ge=0, lt=2**63)
    backend: str = "auto"
    timeout: float = _setting(10.0, gt=0, le=86_400)
    memory_mb: int = _setting(2048, gt=0)
    python: str | None = None
    repairs: int = _setting(2, ge=0, le=100)
    max_steps: int = _setting(10, gt=0, le=1000)
    max_tokens: int | None = _setting(None, gt=0)
    token_budget: int | None = _setting(None, gt=0)
    time_budget: float | None = _setting(None, gt=0, le=604_800)
    checks: bool = True
    audit: bool = True
    repair_findings: bool = False
    samples: int = _setting(1, gt=0, le=1000)
    verify: bool | Literal["review"] = False
    verify_model: str | None = None
    reward_model: str | None = None
    min_confidence: Confidence | None = None
    hide_values: bool = False


_FIELDS = {field.name: field for field in dataclasses.fields(Settings)}


def settings_path() -> Path:
    """The one settings file. None is read from the working folder, which may be a stranger's."""
    named = os.environ.get("WORKINGS_CONFIG")
    return Path(named) if named else platformdirs.user_config_path("workings") / "config.toml"


def load_settings(**given: Any) -> Settings:
    """Return the settings in force. An argument that is None counts as not given.

    Raises:
        UsageError: One is unknown or out of range. The message says where it was set.
    """
    variables = {name: os.environ.get(f"WORKINGS_{name.upper()}") or None for name in _FIELDS}
    chosen: dict[str, Any] = {}
    for source, place in (
        (_from_file(), f" in {settings_path()}"),
        (variables, " from the WORKINGS_* variables"),
        (given, ""),
    ):
        values = {n: _checked(n, v, place) for n, v in source.items() if v is not None}
        if "model" in chosen and _provider(values.get("model", chosen["model"])) != _provider(
            chosen["model"]
        ):
            chosen.pop("base_url", None)  # one provider's address must not get another's key
            chosen.pop("model_options", None)
        if options := values.pop("model_options", None):
            values["model_options"] = chosen.get("model_options", {}) | options
        chosen |= values
    return Settings(**chosen)


def changed(settings: Settings, **given: Any) -> Settings:
    """Return these settings with others in their place. None leaves one as it is.

    Raises:
        UsageError: One is unknown or out of range.
    """
    values = {name: _checked(name, value, "") for name, value in given.items() if value is not None}
    return dataclasses.replace(settings, **values)


def _provider(model: str) -> str:
    return model.partition(":")[0]


def _checked(name: str, value: Any, place: str) -> Any:
    from typing import Annotated

    from pydantic import Field, TypeAdapter, ValidationError

    if name not in _FIELDS:
        raise UsageError(f"There is no setting '{name}'{place}. {did_you_mean(name, _FIELDS)}")
    if name == "model_options":
        return checked_model_options(value, place)
    if name in ("python", "reward_model") and isinstance(value, str | os.PathLike):
        return os.path.expanduser(value)
    field = _FIELDS[name]
    bounded: Any = Annotated[field.type, Field(**field.metadata)]
    try:
        return TypeAdapter(bounded).validate_python(value)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].replace("Input should", "it should")
        raise UsageError(f"The setting {name}{place} can't be {value!r}: {reason}.") from None


def _from_file() -> dict[str, Any]:
    path = settings_path()
    if not (path.exists() or os.environ.get("WORKINGS_CONFIG")):
        return {}
    try:
        values = tomllib.loads(read_text(path, what="the settings file", max_mb=1))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}. Mend that line.") from None
    if (version := values.pop("version", SETTINGS_VERSION)) != SETTINGS_VERSION:
        raise UsageError(
            f"{path} has version {version!r}, and this Workings reads {SETTINGS_VERSION}. "
            "Upgrade Workings."
        )
    return values
