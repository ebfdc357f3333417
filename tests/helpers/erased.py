"""Looking for a text in every file under a folder, and in every object of its repositories."""

import subprocess
from pathlib import Path

from support import HELPERS, WARM_PYTHON

ADDRESS = "12 Zebrafish Lane"


def holders(folder, word):
    """The files, names and repositories that hold a word, in any case and as UTF-16 too."""
    needle, found = word.lower().encode(), []
    for path in Path(folder).rglob("*"):
        name = str(path.relative_to(folder))
        data = b""
        if path.is_file() and not path.is_symlink():
            data = path.read_bytes()
        elif (path / "objects").is_dir() and (path / "HEAD").is_file():
            command = ["git", f"--git-dir={path}", "cat-file", "--batch-all-objects", "--batch"]
            data = subprocess.run(command, capture_output=True, check=True).stdout
        if needle in name.lower().encode() or needle in data.replace(b"\0", b"").lower():
            found.append(name)
    return found


def reachable(repository):
    """All that the refs of a repository reach."""
    git = ["git", f"--git-dir={repository}"]
    listed = subprocess.check_output([*git, "rev-list", "--all", "--objects", "--no-object-names"])
    objects = subprocess.check_output([*git, "cat-file", "--batch"], input=listed)
    return objects.decode(errors="replace").lower()


def killed_at(step, base, change):
    """Run `change` in a process that dies at a step. Returns whether it got that far."""
    script = (
        f"import crashing, sys; crashing.CHANGES['it'] = lambda base: {change};"
        "print(crashing.crash_at(int(sys.argv[1]), sys.argv[2], 'it'))"
    )
    command = [*WARM_PYTHON, "-c", script, str(step), base.path]
    return subprocess.check_output(command, cwd=HELPERS, text=True).strip() == "True"
