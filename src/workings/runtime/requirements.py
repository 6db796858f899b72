"""What the caller demands of an answer: a type or schema, a predicate, and test cases."""

import asyncio
import datetime
import inspect
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from workings.core.errors import UsageError
from workings.core.files import read_text
from workings.core.text import excerpt
from workings.core.values import is_frame, is_series, plain
from workings.formats import as_data, describe_schema, without_noise
from workings.runtime.cases import Case, read_case
from workings.runtime.own_checks import OwnChecks

_MOST_COMPLAINTS = 5
_NOTES = {"$schema", "$id", "$comment", "title", "description", "default", "examples"}


class RejectedError(Exception):
    """A value misses a requirement. The message is for the model."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Requirements:
    """The checks that a value must pass before it is an answer.

    Attributes:
        schema: The value's shape as a JSON Schema, for the model to read.
        conform: Returns a value in that shape, or raises RejectedError.
        predicate: The caller's own check.
        checks: The caller's checks that only doubt a value, and ask nothing of the model.
    """

    schema: Mapping[str, Any] | None = None
    conform: Callable[[Any], Any] | None = None
    predicate: Callable[[Any], Any] | None = None
    cases: tuple[Case, ...] = ()
    checks: OwnChecks | None = None

    def __bool__(self) -> bool:
        return bool(self.conform or self.predicate or self.cases)

    def describe(self) -> str:
        """What the model is told beforehand."""
        lines = [describe_schema(self.schema)] if self.schema else []
        if self.cases:
            calls = ", ".join(f"`{case.call}`" for case in self.cases[:3])
            lines.append(f"The program is tested by evaluating {calls} after it: define that.")
        return "\n".join(lines)

    async def accept(self, value: Any) -> Any:
        """Return the value in the type that was asked for.

        Raises:
            RejectedError: It does not have that shape, or the predicate refuses it.
        """
        value = await asyncio.to_thread(self.conform, value) if self.conform else value
        if self.predicate is None:
            return value
        try:
            verdict = self.predicate(value)
            verdict = await verdict if inspect.isawaitable(verdict) else verdict
            passed = verdict is None or (not isinstance(verdict, str) and bool(verdict))
        except (AssertionError, ValueError, TypeError, LookupError, AttributeError) as error:
            raise RejectedError(str(error) or "it fails the caller's check") from error
        if not passed:
            said = verdict if isinstance(verdict, str) else inspect.getdoc(self.predicate)
            raise RejectedError(said or "it fails the caller's check")
        return value


def requirements_from(
    schema: Any, validate: Callable[[Any], Any] | None, tests: Iterable[str | tuple[str, Any]]
) -> Requirements:
    """Check the caller's arguments, before any work is spent on an answer."""
    if validate is not None and not callable(validate):
        raise UsageError("validate= takes a function of the value. For a type, use schema=.")
    cases = tuple(map(_case, [tests] if isinstance(tests, str) else tests))
    if schema is None:
        return Requirements(predicate=validate, cases=cases)
    if isinstance(schema, str | os.PathLike):
        schema = _read_schema(schema)
    described, conform = _by_schema(schema) if isinstance(schema, Mapping) else _by_type(schema)
    return Requirements(schema=described, conform=conform, predicate=validate, cases=cases)


def _case(test: str | tuple[str, Any]) -> Case:
    case = read_case(test)
    is_a_bare_call = isinstance(test, str) and "==" not in test
    if case.formula or case.closeness is not None or is_a_bare_call:
        raise UsageError(
            f"The test {test!r:.200} names no plain value. Write it like 'area(3, 4) == 12'."
        )
    return case


def _read_schema(source: str | os.PathLike[str]) -> dict[str, Any]:
    inline = isinstance(source, str) and source.lstrip().startswith("{")
    try:
        schema = json.loads(str(source) if inline else read_text(source, what="the schema"))
    except (ValueError, RecursionError) as error:
        if isinstance(error, UsageError):
            raise
        raise UsageError(f"The schema is not valid JSON: {error}. Mend it.") from None
    if not isinstance(schema, dict):
        raise UsageError('The schema must be a JSON object, such as {"type": "integer"}.')
    return schema


def _by_schema(schema: Mapping[str, Any]) -> tuple[Mapping[str, Any], Callable[[Any], Any]]:
    import referencing.exceptions

    validator = _validator(schema)

    def complaints(data: Any) -> list[str]:
        try:
            return [f"answer{e.json_path[1:]}: {e.message}" for e in validator.iter_errors(data)]
        except referencing.exceptions.Unresolvable as error:
            raise UsageError(f"The schema refers to {error.ref}. Put that inside it.") from None
        except RecursionError:
            raise UsageError("The schema refers to itself without end. Mend its $ref.") from None
        except (
            AttributeError,
            TypeError,
            ValueError,
            re.error,
        ) as error:  # check_schema misses some
            raise UsageError(
                f"The schema can't be applied: {error}. Check each $ref and pattern in it."
            ) from None

    def conform(value: Any) -> Any:
        if (errors := complaints(as_data(value))) and isinstance(value, str):
            errors = complaints(value := _parsed(value))
        if errors:
            raise RejectedError(_listed(errors))
        return value

    return schema, conform


def _validator(schema: Mapping[str, Any]) -> Any:
    import jsonschema
    import referencing

    # Without `$schema`, by which a `$ref` to the root would bring back the stock validator.
    rules = {key: rule for key, rule in schema.items() if key != "$schema"}
    kind: Any = jsonschema.Draft202012Validator
    try:
        if isinstance(schema.get("$schema"), str):
            kind = jsonschema.validators.validator_for(schema, default=kind)
        kind.check_schema(dict(schema))
    except (jsonschema.SchemaError, ValueError) as error:
        said = getattr(error, "message", error)
        raise UsageError(f"That is not a JSON Schema: {said}. Mend it.") from None
    except RecursionError:
        raise UsageError("The schema is nested too deeply. Flatten it with $ref.") from None
    if rules.keys() - _NOTES and rules.keys().isdisjoint(kind.VALIDATORS):
        raise UsageError(
            "That schema has no rule of JSON Schema, so it would accept anything. Write it like "
            '{"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}.'
        )
    formats = jsonschema.FormatChecker()
    formats.checks("date-time", ValueError)(_is_moment)  # jsonschema skips it without an extra
    kind = jsonschema.validators.extend(kind, {"multipleOf": _multiple_of})  # type: ignore[no-untyped-call]
    # An empty registry, because the default one fetches the addresses that a schema names.
    return kind(rules, registry=referencing.Registry(), format_checker=formats)


def _is_moment(data: object) -> bool:
    return not isinstance(data, str) or bool(datetime.datetime.fromisoformat(data))


def _multiple_of(validator: Any, step: Any, number: Any, _schema: Any) -> Iterator[Exception]:
    """As decimals. In floats, 19.99 is no multiple of 0.01."""
    import jsonschema

    if validator.is_type(number, "number") and Fraction(str(number)) % Fraction(str(step)):
        yield jsonschema.ValidationError(f"{number} is not a multiple of {step}")


def _by_type(kind: Any) -> tuple[Mapping[str, Any], Callable[[Any], Any]]:
    import pydantic

    try:
        adapter = pydantic.TypeAdapter(kind)
        described = adapter.json_schema()
    except Exception as error:  # Pydantic's errors have no common base
        why = excerpt(str(error).partition("\n\n")[0], 300).rstrip(".")
        raise UsageError(
            f"Can't validate against {kind!r}: {why}. "
            "Use a type that Pydantic knows, or a JSON Schema."
        ) from error

    has_decimals = "'type': 'decimal'" in repr(adapter.core_schema)

    def conform(value: Any) -> Any:
        tabular = is_frame(value) or is_series(value)
        data = as_data(value) if tabular else plain(value)
        data = _as_shown(data) if has_decimals else data
        try:
            return adapter.validate_python(data)
        except pydantic.ValidationError as error:
            errors = [
                f"{'.'.join(map(str, ('answer', *each['loc'])))}: {each['msg']}"
                for each in error.errors()
            ]
        # As JSON, where even a strict type takes text for a date and a list for a tuple.
        written = json.dumps(_parsed(data) if isinstance(data, str) else as_data(data))
        try:
            return adapter.validate_json(written)
        except pydantic.ValidationError:
            raise RejectedError(_listed(errors)) from None

    return described, conform


def _as_shown(data: Any) -> Any:
    """With floats as they are written, so that a Decimal doesn't make digits of their noise."""
    if isinstance(data, dict):
        return {key: _as_shown(item) for key, item in data.items()}
    if type(data) in (list, tuple):
        return type(data)(map(_as_shown, data))
    return without_noise(data) if isinstance(data, float) else data


def _parsed(text: str) -> Any:
    """The data in a text, since programs often end with `json.dumps`."""
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text


def _listed(errors: list[str]) -> str:
    return "; ".join(excerpt(error, 300) for error in errors[:_MOST_COMPLAINTS])
