"""Turning the library's options into the fields of a tool's arguments or a request's body."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, create_model

from lorewell.options import Option

Model = TypeVar("Model", bound=BaseModel)


def with_options(
    options: Iterable[Option], *, lists: Any = list[str], by_flag: bool = False
) -> Callable[[type[Model]], type[Model]]:
    """Give a model an optional field for each option. `lists` is the type for several strings."""
    fields: dict[str, Any] = {}
    for option in options:
        kind: Any = {list: lists, int: Annotated[int, Field(ge=1)]}.get(option.type, option.type)
        if option.choices:
            kind = Literal[option.choices]
        name = option.flag if by_flag and option.flag else option.name
        default: Any = [] if option.type is list else None
        fields[name] = (kind | None, Field(default, description=option.help))

    def extend(model: type[Model]) -> type[Model]:
        return create_model(model.__name__, __base__=model, __doc__=model.__doc__, **fields)

    return extend
