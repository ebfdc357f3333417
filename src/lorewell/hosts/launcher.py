"""How a host starts this installation, whatever its own PATH and environment."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

HOME_VARIABLE = "LOREWELL_HOME"
_PROGRAM = re.compile(r"(.*[/\\])?lorewell(\.exe)?", re.IGNORECASE)
# Without -P, a folder named lorewell in the project would be run instead.
_AS_MODULE = ("-P", "-m", "lorewell")


@dataclass(frozen=True)
class Launcher:
    words: tuple[str, ...]
    home: str | None = None

    @classmethod
    def find(cls) -> "Launcher":
        """This installation's. Links stay, since a package manager's outlives a version."""
        given = os.environ.get(HOME_VARIABLE)
        home = str(Path(given).expanduser().resolve()) if given else None
        for script in (sys.argv[0], os.path.join(sysconfig.get_path("scripts"), "lorewell")):
            file = script.removesuffix(".exe") + (".exe" if os.name == "nt" else "")
            if _PROGRAM.fullmatch(file) and os.path.isfile(file) and os.access(file, os.X_OK):
                return cls((os.path.abspath(file),), home)
        return cls((sys.executable, *_AS_MODULE), home)

    @classmethod
    def portable(cls) -> "Launcher":
        """The launcher that works on any machine with Lorewell on its PATH."""
        return cls(("lorewell",))

    def is_on_path(self) -> bool:
        """Whether `lorewell` on the PATH is this launcher's program."""
        found = shutil.which("lorewell")
        return found is not None and os.path.realpath(found) == os.path.realpath(self.words[0])

    @classmethod
    def of_words(cls, words: list[str], home: str | None = None) -> "Launcher | None":
        """The launcher that a command line starts with, unless it goes through a wrapper."""
        if words and _PROGRAM.fullmatch(words[0]):
            return cls((words[0],), home)
        for flags in (_AS_MODULE, _AS_MODULE[1:]):
            if tuple(words[1 : len(flags) + 1]) == flags:
                return cls((words[0], *flags), home)
        return None

    @classmethod
    def of_hook(cls, command: object) -> "Launcher | None":
        """The launcher in a shell command that runs `lorewell hook` and nothing else."""
        try:
            words = shlex.split(command) if isinstance(command, str) else []
        except ValueError:
            return None
        home = None
        if words and words[0].startswith(f"{HOME_VARIABLE}="):
            home = words.pop(0).partition("=")[2]
        found = cls.of_words(words, home)
        return found if found and words[len(found.words) :] == ["hook"] else None

    def shell(self, *arguments: str) -> str:
        """The command line for a POSIX shell, which on Windows is Git Bash."""
        program = Path(self.words[0]).as_posix()
        setting = f"{HOME_VARIABLE}={shlex.quote(self.home)} " if self.home else ""
        return setting + shlex.join([program, *self.words[1:], *arguments])
