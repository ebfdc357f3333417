"""Finding the server programs that `scripts/install-servers` installs."""

import os
import shutil
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("TEST_SERVERS") or Path(__file__).parents[2] / ".venv" / "servers")


def program(name):
    """The path of a server's program. The test is skipped if there is none."""
    places = [FOLDER / "sbin", FOLDER / "bin", os.environ.get("PATH", "")]
    found = shutil.which(name, path=os.pathsep.join(map(str, places)))
    if found is None:
        pytest.skip(f"{name} is not installed; run scripts/install-servers")
    return found
