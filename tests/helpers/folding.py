"""A folder that folds case as macOS and Windows do, on any system."""

import builtins
import io
import os

_listdir = os.listdir


def fold_case(monkeypatch, root):
    """From now on, a path under `root` opens the file that has it in any case."""
    root = f"{root}/"

    def found(path):
        if not isinstance(path, str | os.PathLike) or not str(path).startswith(root):
            return path
        real = root
        for name in str(path).removeprefix(root).split("/"):
            try:
                names = _listdir(real)
            except OSError:
                names = []
            real = os.path.join(real, next((n for n in names if n.lower() == name.lower()), name))
        return real

    def folding(function):
        return lambda path=".", *more, **options: function(found(path), *more, **options)

    def renaming(function):
        def rename(old, new, **options):
            old, target = found(old), found(new)
            if old == target:
                target = os.path.join(os.path.dirname(old), os.path.basename(new))
            return function(old, target, **options)

        return rename

    link = os.link
    for name in ("access", "chmod", "listdir", "lstat", "mkdir", "open", "rmdir", "scandir"):
        monkeypatch.setattr(os, name, folding(getattr(os, name)))
    for module, name in ((os, "stat"), (os, "unlink"), (io, "open"), (builtins, "open")):
        monkeypatch.setattr(module, name, folding(getattr(module, name)))
    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, renaming(getattr(os, name)))
    monkeypatch.setattr(os, "link", lambda old, new: link(found(old), found(new)))
