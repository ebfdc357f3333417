"""Following an erasure before any other exchange with the remote."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar, cast

from lorewell.base.opened import Opened

Method = TypeVar("Method", bound=Callable[..., Any])

_FOLLOWED = "Something was erased. It is gone from this clone too, and the later ops have new ids."


def heeds_erasures(method: Method) -> Method:
    """When a method of `Base` meets an erasure, follow that and call the method again."""

    @wraps(method)
    def heeding(self: Opened, *arguments: Any, **options: Any) -> Any:
        from lorewell.peers.erasures import UNDER_WAY, ErasureAhead

        if not (self._store.state / UNDER_WAY).exists():
            with suppress(ErasureAhead):
                return method(self, *arguments, **options)
        from lorewell.erasure.erase import follow_erasures

        follow_erasures(self._wiki, self._settings["plain.folder"])
        notices = [_FOLLOWED, *self._wiki.meaning.sharing.finish_erasures()]
        result = method(self, *arguments, **options)
        getattr(result, "notes", []).extend(notices)
        return result

    return cast(Method, heeding)
