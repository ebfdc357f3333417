"""The models that are used where the user has chosen none."""

from dataclasses import dataclass

from lorewell.models.model import MULTILINGUAL, MULTILINGUAL_JUDGE, Role
from lorewell.store.setting_keys import DEFAULT_EMBEDDER, DEFAULT_JUDGE


@dataclass(frozen=True)
class Default:
    role: Role
    english_only: bool
    revision: str  # a commit, so that a later upload changes nobody's results
    download_bytes: int  # roughly, for when the hub has not been asked
    converts_to_8_bits: bool = True  # if known not to, a minute of trying is saved


DEFAULTS = {
    DEFAULT_EMBEDDER: Default(
        "embedder", True, "751bff37182d3f1213fa05d7196b954e230abad9", 23_000_000
    ),
    MULTILINGUAL: Default(
        "embedder", False, "e8f8c211226b894fcb81acc59f3b34ba3efd5f42", 480_000_000
    ),
    DEFAULT_JUDGE: Default("judge", True, "a150876415327c80daeff35ca6f68f5ed8cf5c24", 290_000_000),
    MULTILINGUAL_JUDGE: Default(
        "judge",
        False,
        "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
        570_000_000,
        converts_to_8_bits=False,
    ),
}


def default_model(role: Role, *, english: bool) -> str:
    """The name of a role's default model, for English or for any language."""
    return next(
        name for name, each in DEFAULTS.items() if (each.role, each.english_only) == (role, english)
    )


def with_size(name: str, download_bytes: int | None = None) -> str:
    """A model's name, followed by the size of its download if that is given or known."""
    if not download_bytes and name in DEFAULTS:
        download_bytes = DEFAULTS[name].download_bytes
    return f"{name} (about {max(download_bytes / 1e6, 1):,.0f} MB)" if download_bytes else name
