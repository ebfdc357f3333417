"""A tool is a model of its arguments with a `call` method; its docstring is its description."""

from collections.abc import Collection, Iterable
from typing import Any, ClassVar, get_type_hints

import mcp_types as types
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from lorewell.errors import InvalidInput
from lorewell.mcp.arguments import as_meant
from lorewell.mcp.replies import Reply
from lorewell.mcp.session import Session


class Tool(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    name: ClassVar[str]
    reads_only: ClassVar[bool] = False
    destructive: ClassVar[bool] = False
    open_world: ClassVar[bool] = False

    def call(self, session: Session) -> Reply:
        """Do what the arguments ask, and give the reply."""
        raise NotImplementedError

    @classmethod
    def parse(cls, arguments: dict[str, Any]) -> "Tool":
        """Check a model's arguments. Raises InvalidInput, which names the right ones."""
        try:
            return cls.model_validate(cls.meant(arguments))
        except ValidationError as error:
            known = [field.alias or name for name, field in cls.model_fields.items()]
            raise _wrong_arguments(error, cls.name, known) from error

    @classmethod
    def meant(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments without the blanks that stand for none, and with their lists decoded."""
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        optional = [name for name, field in fields.items() if not field.is_required()]
        given = as_meant(arguments, optional, {name: f.annotation for name, f in fields.items()})
        unset = [name for name in optional if given.get(name) == fields[name].default == []]
        return {name: value for name, value in given.items() if name not in unset}

    @classmethod
    def description(cls) -> str:
        """What a model is told of the tool."""
        return cls.__doc__ or ""

    @classmethod
    def definition(cls) -> types.Tool:
        """The tool as `tools/list` gives it."""
        schema = cls.model_json_schema()
        properties = {name: _compact(field) for name, field in schema["properties"].items()}
        return types.Tool(
            name=cls.name,
            description=" ".join(cls.description().split()),
            input_schema={
                "type": "object",
                "properties": properties,
                "required": schema.get("required", []),
            },
            annotations=types.ToolAnnotations(
                read_only_hint=cls.reads_only,
                destructive_hint=cls.destructive,
                open_world_hint=cls.open_world,
            ),
        )


def parse_as(
    shape: type[Any], arguments: dict[str, Any], name: str, *, may_be_empty: Collection[str] = ()
) -> dict[str, Any]:
    """A nested argument's values, checked against a dataclass. Unknown keys are passed on.

    "" counts as left out, except for the keys in `may_be_empty`.
    """
    try:
        types = get_type_hints(shape)
        given = as_meant(arguments, types.keys() - may_be_empty, types)
        return {**given, **vars(TypeAdapter(shape).validate_python(given))}
    except ValidationError as error:
        raise _wrong_arguments(error, name, shape.__dataclass_fields__) from error


def _wrong_arguments(error: ValidationError, name: str, known: Iterable[str]) -> InvalidInput:
    problems = [f"{'.'.join(map(str, e['loc']))[:60]}: {e['msg']}" for e in error.errors()]
    return InvalidInput(
        f"Wrong arguments for {name}. {'; '.join(problems[:8])}.",
        f"Its arguments are {', '.join(known)}.",
        code="invalid_arguments",
    )


def _compact(field: dict[str, Any]) -> dict[str, Any]:
    """Strip a field's schema to what a model needs, since it is read on every turn."""
    field = field | next(iter(field.get("anyOf", [])), {})
    empty = field.get("default") in (None, "", [], 0)
    dropped = ("title", "anyOf", "default") if empty else ("title", "anyOf")
    if "items" in field:
        field["items"] = _compact(field["items"])
    return {k: v for k, v in field.items() if k not in (*dropped, "additionalProperties")}
