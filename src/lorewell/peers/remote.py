"""The remote, reached through the `git` program so that the user's own credentials work."""

import os
import re
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from subprocess import CompletedProcess

import pygit2
from pygit2.enums import RepositoryOpenFlag

from lorewell.errors import InvalidInput, LorewellError, is_disk_full, storage_error
from lorewell.notes.encoding import has_surrogates
from lorewell.store import files
from lorewell.store.git_tools import run_git
from lorewell.store.identity import key_file
from lorewell.store.store import Store

KNOWN_TIPS = "remote_tips.json"
_DELETED_TIPS = 100
FETCHED = "refs/remotes/origin/"
GIT_SECONDS = 30
TOKENS_BRANCH = "servers/tokens"
"""A remote has this branch if its base has shared servers."""
_OPTIONS = (
    *("-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.fsync=committed"),
    *("-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60"),
)
_FETCHING = ("--quiet", "--prune", "--no-tags", "--no-write-fetch-head")
_PUSHING = ("--porcelain", "--no-follow-tags", "--no-signed")
_STALE = re.compile(r"stale info|cannot lock|incorrect old")
_OUTRUN = re.compile(r"non-fast-forward|fetch first|cannot lock|failed to update ref|incorrect old")
_DENIED = re.compile(
    r"(?i)permission denied \(|authentication failed|could not read Username|error: 40[13]"
)


class RemoteError(LorewellError):
    """The remote can't be reached, refuses, or isn't as it was."""

    code = "remote_unreachable"


class Declined(RemoteError):
    """The remote let this user in, but takes no such push, as to a protected branch."""


def parse_url(given: str, cwd: Path) -> str:
    """Check a remote's address. A path is made absolute, since later calls start elsewhere."""
    url = given.strip()
    if not url or url.startswith("-") or not url.isprintable() or has_surrogates(url):
        raise InvalidInput(
            f"{shown(given)[:80]!r} is not a remote.",
            "Give a path, or an SSH or HTTPS address, of a git repository.",
        )
    is_address = re.match(r"[^/\\]{2,}:", url)
    return url if is_address else os.path.realpath(cwd / os.path.expanduser(url))


def shown(text: str) -> str:
    """A text without any password or token in its addresses."""
    return re.sub(r"(https?://)[^/\s]*@", r"\1", text)


def _branches(git_dir: str | Path, prefix: str) -> dict[str, str]:
    git = pygit2.Repository(git_dir, RepositoryOpenFlag.NO_SEARCH)
    try:
        found = (each for each in git.references.iterator() if each.name.startswith(prefix))
        return {each.name.removeprefix(prefix): str(each.target) for each in found}
    finally:
        git.free()


class Remote:
    def __init__(self, store: Store, url: str, seconds: float | None = None):
        self.url = url
        # The longest that one git command may take. A shared server's requests would all wait.
        self.seconds = seconds or (GIT_SECONDS if store.arbiter else None)
        self._store = store
        self._ssh: dict[str, str] = {}

    def known_tips(self) -> dict[str, str]:
        """Each branch's last known tip, even if a host has deleted the branch on merging it."""
        now = _branches(self._store.git_dir, FETCHED)
        now.pop("HEAD", None)
        known = files.read_json(self._store.state / KNOWN_TIPS, {})
        gone = [(name, tip) for name, tip in known.items() if name not in now]
        return dict(gone[-_DELETED_TIPS:]) | now

    def refs(self) -> dict[str, str]:
        """The remote's refs as they are now, by their full names. Nothing is fetched."""
        if os.path.isabs(self.url):
            with suppress(OSError, KeyError, ValueError, pygit2.GitError):  # git says it best
                return _branches(self.url, "")
        done = self._run("ls-remote", "--refs", "--", self.url)
        if done.returncode:
            raise self._failure(done)
        lines = (line.partition("\t") for line in done.stdout.splitlines())
        return {name: op for op, _, name in lines}

    def fetch(self) -> None:
        """Fetch every branch, unless all are known to be as they were."""
        self._unlock(FETCHED)
        record, tips = self._store.state / KNOWN_TIPS, self.known_tips()
        if tips != files.read_json(record, {}):
            files.write_json(record, tips, durable=False)
        if not self._is_fetched():
            self._fetch("refs/heads/", FETCHED)

    def push(self, op: str, branch: str) -> bool:
        """Push an op to a branch, never by force. False means that the branch has moved on."""
        done = self._run("push", *_PUSHING, "--", self.url, f"{op}:refs/heads/{branch}")
        if done.returncode and not _OUTRUN.search(done.stdout + done.stderr):
            raise self._failure(done)
        return not done.returncode

    def fetch_every_ref(self, under: str) -> None:
        """Fetch all refs to names `under` a prefix, with the tags and the host's own."""
        self._unlock(under)
        self._fetch("refs/", under)

    def fetch_ref(self, theirs: str, ours: str) -> None:
        """Fetch one ref to a name that nothing else uses."""
        (self._store.git_dir / f"{ours}.lock").unlink(missing_ok=True)
        done = self._run("fetch", *_FETCHING, "--", self.url, f"+{theirs}:{ours}")
        if done.returncode:
            raise self._failure(done)

    def replace(self, refs: Mapping[str, tuple[str, str]]) -> bool:
        """Force refs from their old ids to new ones, where "" stands for no ref.

        False means that one has moved on.
        """
        leases = [f"--force-with-lease={ref}:{old}" for ref, (old, _) in refs.items()]
        updates = [f"{new}:{ref}" for ref, (_, new) in refs.items()]
        done = self._run("push", *_PUSHING, "--atomic", *leases, "--", self.url, *updates)
        if "does not support --atomic" in done.stderr:
            done = self._run("push", *_PUSHING, *leases, "--", self.url, *updates)
        if done.returncode and not _STALE.search(done.stdout + done.stderr):
            raise self._failure(done)
        return not done.returncode

    def delete(self, ref: str) -> None:
        """Remove a ref, if it is there."""
        done = self._run("push", *_PUSHING, "--", self.url, f":{ref}")
        if done.returncode:
            raise self._failure(done)

    def _fetch(self, theirs: str, ours: str) -> None:
        done = self._run("fetch", *_FETCHING, "--", self.url, f"+{theirs}*:{ours}*")
        if done.returncode:
            raise self._failure(done)

    def _unlock(self, prefix: str) -> None:
        """Remove the locks on some refs. The caller holds the sync lock, so a crash left them."""
        for left in (self._store.git_dir / prefix).rglob("*.lock"):
            left.unlink()

    def _is_fetched(self) -> bool:
        """Whether a remote on this machine, such as a hub, has nothing new. No git is started."""
        if not os.path.isabs(self.url):
            return False
        try:
            return _branches(self.url, "refs/heads/") == _branches(self._store.git_dir, FETCHED)
        except (OSError, KeyError, ValueError, pygit2.GitError):
            return False  # git says best what is wrong

    def _run(self, *arguments: str) -> "CompletedProcess[str]":
        done = self._git(*_OPTIONS, *arguments)
        # Naming a key would turn off ssh's own choice of the user's, so ours comes second.
        if "Permission denied (" in done.stderr and not self._ssh:
            configured = self._git("config", "core.sshCommand").stdout.strip()
            ssh = os.environ.get("GIT_SSH_COMMAND") or configured or "ssh"
            key = shlex.quote(str(key_file(self._store.homes)))
            self._ssh = {"GIT_SSH_COMMAND": f"{ssh} -i {key}"}
            return self._run(*arguments)
        return done

    def _git(self, *arguments: str) -> "CompletedProcess[str]":
        env = {"LC_ALL": "C", **self._ssh}
        if not (sys.stdin and sys.stdin.isatty()):
            env["GIT_TERMINAL_PROMPT"] = "0"
        store = self._store
        return run_git(
            store.git_dir, store.root, list(arguments), capture=True, env=env, seconds=self.seconds
        )

    def _failure(self, done: "CompletedProcess[str]") -> LorewellError:
        rejected = [line for line in done.stdout.splitlines() if line.startswith("!")]
        lines = [line.strip() for line in [*done.stderr.splitlines(), *rejected] if line.strip()]
        said = shown(" ".join(lines[:4]))[:600].rstrip(".")
        if is_disk_full(OSError(said)) and not rejected:
            return storage_error(OSError(said))
        if rejected or _DENIED.search(said):
            kind = Declined if any("[remote rejected]" in r for r in rejected) else RemoteError
            return kind(
                f"{shown(self.url)} refused ({said}).",
                "Check your git credentials and your right to push, or give the host the key that "
                "`lorewell whoami` prints. Your work is safe here.",
                code="remote_refused",
            )
        hint = "Check the address and the network."
        if os.path.isabs(self.url):
            hint = f"If it is new, make it with `git init --bare {shlex.quote(self.url)}`."
        return RemoteError(
            f"{shown(self.url)} can't be reached ({said}).",
            f"{hint} Your work is safe here, and the next sync catches up.",
        )
