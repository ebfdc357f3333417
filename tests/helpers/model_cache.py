"""The real models for tests. They are downloaded and converted once, into .pytest_cache."""

import os
import shutil
from pathlib import Path

import pytest

from lorewell.models.model import ModelError
from lorewell.models.shelf import Shelf
from lorewell.store.homes import Homes
from lorewell.store.setting_keys import DEFAULT_EMBEDDER, DEFAULT_JUDGE


def install_model(config, name):
    """Put a model in this test's home, and return it with its folder."""
    kept = config.cache.mkdir("lorewell-models")
    shared = Shelf(Homes(kept, kept, kept))
    try:
        model = shared.pull(name, None)  # it holds a file lock, so other workers wait
    except ModelError as error:
        pytest.skip(error.message)
    folder = shared._folder_of(name)
    target = Path(os.environ["LOREWELL_HOME"], "cache", "models", folder.name)
    shutil.copytree(folder, target, copy_function=_link_or_copy)
    return model, target


def _link_or_copy(source, target):
    """A copy of the judge for each test would fill the disk."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


@pytest.fixture
def real_models(request, scratch_home, monkeypatch):
    """The default embedder and judge, installed and chosen."""
    monkeypatch.setenv("LOREWELL_EMBEDDER", DEFAULT_EMBEDDER)
    monkeypatch.setenv("LOREWELL_JUDGE", DEFAULT_JUDGE)
    names = (DEFAULT_EMBEDDER, DEFAULT_JUDGE)
    return tuple(install_model(request.config, name)[0] for name in names)
