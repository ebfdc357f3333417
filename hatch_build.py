"""Gives the dependencies, without ONNX Runtime on musl, which no environment marker can detect."""

from collections.abc import Iterable
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.tags import platform_tags


def for_platform(dependencies: list[str], tags: Iterable[str]) -> list[str]:
    is_musl = any(tag.startswith("musllinux") for tag in tags)
    return [each for each in dependencies if not (is_musl and each.startswith("onnxruntime"))]


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        metadata["dependencies"] = for_platform(self.config["dependencies"], platform_tags())
