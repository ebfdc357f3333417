"""Check that Lorewell's dependencies resolve to wheels on the systems that CI doesn't run on.

uv resolves for each system from the index that pip is set to use, and fetches only metadata.
"""

import os
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
PYTHONS = ("3.11", "3.14", "3.15")
# uv's name for each system, and a tag of the wheels that it takes.
SYSTEMS = {
    "aarch64-apple-darwin": "macosx_14_0_arm64",
    "x86_64-apple-darwin": "macosx_14_0_x86_64",
    "x86_64-pc-windows-msvc": "win_amd64",
    "aarch64-manylinux_2_28": "manylinux_2_28_aarch64",
    "x86_64-manylinux_2_28": "manylinux_2_28_x86_64",
    "aarch64-unknown-linux-musl": "musllinux_1_2_aarch64",
    "x86_64-unknown-linux-musl": "musllinux_1_2_x86_64",
}


def dependencies(tag: str) -> list[str]:
    """Those that a build on the system with this tag declares."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    listed = project["tool"]["hatch"]["metadata"]["hooks"]["custom"]["dependencies"]
    return runpy.run_path(str(ROOT / "hatch_build.py"))["for_platform"](listed, [tag])


def index_options() -> list[str]:
    """uv doesn't read pip's settings."""
    command = [sys.executable, "-m", "pip", "config", "get", "global.index-url"]
    configured = subprocess.run(command, capture_output=True, text=True).stdout.strip()
    index = os.environ.get("PIP_INDEX_URL") or configured
    return ["--default-index", index] if index else []


def resolve(system: str, python: str, options: list[str]) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--quiet", "--system-certs"]
    command += ["--only-binary", ":all:", "--python", sys.executable, "--no-header", *options]
    return subprocess.run(
        [*command, "--python-platform", system, "--python-version", python],
        input="\n".join(dependencies(SYSTEMS[system])),
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"},
        capture_output=True,
        text=True,
    )


def main() -> int:
    options, has_failed = index_options(), False
    for system in SYSTEMS:
        for python in PYTHONS:
            done = resolve(system, python, options)
            verdict = "ok" if "onnxruntime==" in done.stdout else "ok, without local models"
            if done.returncode:
                verdict, has_failed = f"FAILED\n{done.stderr}", True
            print(f"{system}, Python {python}: {verdict}", flush=True)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
