"""The part of a user's Codex settings that says which model to ask, and where.

Codex is run without its `config.toml`, which would start MCP servers and hooks. Left at that, it
would send pages to OpenAI whatever the user had chosen, so this part is given back to it.
"""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from lorewell.models.provider import ProviderError

_KEPT = (
    *("model", "model_provider", "oss_provider", "openai_base_url", "chatgpt_base_url"),
    *("model_catalog_json", "model_context_window", "model_reasoning_effort"),
    *("model_reasoning_summary", "model_supports_reasoning_summaries", "model_verbosity"),
    *("cli_auth_credentials_store", "forced_login_method", "forced_chatgpt_workspace_id"),
    *("model_providers", "analytics"),
)
_VARIABLE = "LOREWELL_CODEX"


@dataclass(frozen=True)
class ModelSettings:
    """How to start Codex. Secrets go in `environment`, since any user can list its flags."""

    flags: list[str]
    environment: dict[str, str]


def read_model_settings() -> ModelSettings:
    """Read Codex's choice of model. Bad settings raise `ProviderError`, rather than mean OpenAI."""
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()
    file = home / "config.toml"
    try:
        return _model_settings(tomllib.loads(file.read_text(encoding="utf-8-sig")), home)
    except FileNotFoundError:
        return ModelSettings([], {})
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise ProviderError(
            f"Codex's model provider can't be read from {file}: {error}.",
            "Correct that file, or choose another provider.",
        ) from error


def _model_settings(config: dict[str, Any], home: Path) -> ModelSettings:
    if profile := config.get("profile"):
        if profile not in config.get("profiles", {}):
            raise ValueError(f"it has no profile {profile!r}")
        config = config | config["profiles"][profile]
    kept = {key: config[key] for key in _KEPT if key in config}
    if catalog := kept.get("model_catalog_json"):
        kept["model_catalog_json"] = str(home / os.path.expanduser(catalog))
    chosen, environment = kept.get("model_provider", "openai"), {}
    if provider := kept.pop("model_providers", {}).get(chosen):
        environment = _take_secrets(provider)
        kept["model_providers"] = {chosen: provider}
    flags = [word for key, value in kept.items() for word in ("-c", f"{key}={_inline(value)}")]
    return ModelSettings(flags, environment)


def _inline(value: Any) -> str:
    """A value as TOML on one line."""
    if not isinstance(value, dict):
        return str(tomlkit.item(value).as_string())
    table = tomlkit.inline_table()
    table.update(value)
    return table.as_string()


def _take_secrets(provider: dict[str, Any]) -> dict[str, str]:
    """Change a provider to read its token and headers from variables, and return those."""
    environment = {}
    if token := provider.pop("experimental_bearer_token", None):
        environment[f"{_VARIABLE}_TOKEN"] = str(token)
        provider.setdefault("env_key", f"{_VARIABLE}_TOKEN")
    for number, (header, value) in enumerate(provider.pop("http_headers", {}).items()):
        variable = f"{_VARIABLE}_HEADER_{number}"
        environment[variable] = str(value)
        provider.setdefault("env_http_headers", {}).setdefault(header, variable)
    return environment
