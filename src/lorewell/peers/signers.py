"""Who is trusted, and under what policy: two files on `main`, which only the trusted can change."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import Any

from lorewell.errors import InvalidInput
from lorewell.notes.encoding import clean, decode
from lorewell.peers.seals import read_seal, state_of
from lorewell.store.history import Commit, History
from lorewell.store.identity import AGENT_DOMAIN
from lorewell.store.layout import POLICY, SIGNERS
from lorewell.store.repository import Repository
from lorewell.store.signatures import KEY, is_usable_key, key_hash, signer_of

# Without what would mean something in a commit's header or in the list of signers.
_ADDRESS = re.compile(r"""[^\s\x00-\x1f,"#*?!<>@]+@[^\s\x00-\x1f,"'#*?!<>@]+""")
_ENTRY = re.compile(rf"""^[ \t]*"?([^\s#"]+)"?[ \t]+(?:\S+[ \t]+)?({KEY.pattern})""", re.MULTILINE)


@dataclass(frozen=True)
class Policy:
    """What the librarian asks of a branch. New pages are often orphans, so those pass."""

    trusted_signers: bool = True
    no_new_findings: bool = True
    no_open_conflicts: bool = True
    max_deletions: int = 20
    ignored_findings: list[str] = field(default_factory=lambda: ["orphan", "gap", "stale"])


@dataclass(frozen=True)
class Trust:
    """Who may change main. `signers` has each key's addresses; `revoked` adds the revoking op."""

    signers: dict[str, list[str]] = field(default_factory=dict)
    revoked: dict[str, tuple[list[str], str]] = field(default_factory=dict)
    policy: Policy = field(default_factory=Policy)
    texts: dict[str, str] = field(default_factory=dict)  # the two files, as last validly changed
    op: str | None = None  # that change
    state: str = "0"  # what the next change's seal must follow
    creator: str | None = None  # the key that named the first signers
    states: dict[str, list[str]] = field(default_factory=dict)  # each so far, with its keys

    def allows(self, key: str | None) -> bool:
        """Whether a key may change main. Until there are signers, any may."""
        return not self.signers or key in self.signers

    def vouchers_for(self, repository: Repository, op: str) -> set[str]:
        """The keys whose word on a commit counts. A revoked one's does for what main had then."""
        revoked = self.revoked.items()
        return {*self.signers, *(key for key, (_, at) in revoked if repository.contains(at, op))}


def main_line(history: History, main: str | None) -> Iterator[tuple[Commit, str | None]]:
    """Main's own commits, newest first, each with the one before it.

    Somebody may fast-forward main to a peer's branch, where a sync has main as its second parent.
    """
    while main:
        commit = history.commit(main)
        main = commit.merged if commit.merged and "+sync@" in commit.author else commit.parent
        yield commit, main


def read_trust(
    repository: Repository, main: str | None, known: Mapping[str, Trust] | None = None
) -> Trust:
    """Replay main. A change counts only if a key that was trusted just before it signed it.

    `known` has the trust at some commits, and the replay starts from the latest of those.
    """
    history, known = History(repository), known or {}
    line = list(takewhile(lambda step: step[0].op not in known, main_line(history, main)))
    start = line[-1][1] if line else main
    trust = known[start] if start else Trust()
    before = repository.blobs_at(start, [SIGNERS, POLICY])
    for commit, _ in reversed(line):
        blobs = repository.blobs_at(commit.op, list(before))
        if blobs == before and commit.parent:
            continue
        texts = read_texts(history, commit.op)
        seal = read_seal(texts)
        if seal and trust.state in seal.after and trust.allows(seal.key):
            trust = _changed(trust, texts, seal.state, commit, seal.key)
            for state in seal.after:  # the steps of one proposal, which main took as a whole
                trust.states.setdefault(state, [])
        elif trust.allows(signer := signer_of(repository, commit.op, trust.signers)):
            # Made by hand, or by a Lorewell that had no seals.
            texts = trust.texts | {n: text for n, text in texts.items() if blobs[n] != before[n]}
            trust = _changed(trust, texts, state_of(texts, [trust.state]), commit, signer)
        before = blobs
    return trust


def _changed(
    trust: Trust, texts: dict[str, str], state: str, commit: Commit, key: str | None
) -> Trust:
    old = {key: principals_of(key, [])} if key and commit.parent is None else trust.signers
    signers = parse_signers(texts.get(SIGNERS, "")) or old
    gone = {each: (names, commit.op) for each, names in old.items()}
    revoked = {k: v for k, v in (trust.revoked | gone).items() if k not in signers}
    creator = trust.creator if trust.signers or not signers else key
    policy, states = parse_policy(texts.get(POLICY, "")), trust.states | {state: list(signers)}
    return Trust(signers, revoked, policy, texts, commit.op, state, creator, states)


def read_texts(history: History, op: str) -> dict[str, str]:
    """The list of signers and the policy as a commit has them, whether or not they count."""
    contents = {name: history.content(history.version(op, name)) for name in (SIGNERS, POLICY)}
    return {name: clean(decode(data or b"")[0]) for name, data in contents.items()}


def content_commits(history: History, main: str) -> Iterator[Commit]:
    """Main's own commits that change more than the signers and the policy, newest first."""
    for commit in history.commits(main):
        if any(change.path not in (SIGNERS, POLICY) for change in history.changes(commit)):
            yield commit


def has_promotions(history: History, main: str) -> bool:
    """Whether any content has reached main since it has had signers, by whatever kind of commit."""
    return any(history.version(c.op, SIGNERS) for c in content_commits(history, main))


def parse_key(line: str, hint: str) -> str:
    """The SSH public key in a line. Raises `InvalidInput` with this hint if there is none."""
    match = KEY.search(line)
    key = " ".join(match[0].split()) if match else ""
    if not is_usable_key(key):
        raise InvalidInput("That is not an SSH public key.", hint)
    return key


def parse_signers(text: str) -> dict[str, list[str]]:
    """Each key in a list of signers, with the addresses that it may sign under."""
    signers: dict[str, list[str]] = {}
    for match in _ENTRY.finditer(text):
        signers.setdefault(" ".join(match[2].split()), []).extend(match[1].split(","))
    return signers


def signer_line(key: str, principals: list[str]) -> str:
    """One entry of the list of signers, in OpenSSH's format."""
    return f'{",".join(principals)} namespaces="git" {key}\n'


def principals_of(key: str, addresses: list[str]) -> list[str]:
    """The addresses to list for a key: these people's, and its own agent's on any host."""
    people = [a for a in addresses if not a.endswith(f"@{AGENT_DOMAIN}")]
    if wrong := [address for address in people if not _ADDRESS.fullmatch(address)]:
        raise InvalidInput(f"{wrong[0][:80]!r} is not an email address.", "Give one, or none.")
    return list(dict.fromkeys([*people, f"*-{key_hash(key)}@{AGENT_DOMAIN}"]))


def is_address(text: str) -> bool:
    return bool(_ADDRESS.fullmatch(text))


def may_sign_as(key: str, principals: list[str], author: str) -> bool:
    """Whether a key with these listed addresses may sign a commit of this author's."""
    address = without_operation(author)
    if address.endswith(f"@{AGENT_DOMAIN}"):
        return address.endswith(f"-{key_hash(key)}@{AGENT_DOMAIN}")
    names = (author.lower(), address.lower())
    return any(fnmatchcase(name, pattern.lower()) for name in names for pattern in principals)


def without_operation(author: str) -> str:
    """An author's address without its `+operation`."""
    return re.sub(r"\+[^+@]*@", "@", author)


def parse_policy(text: str) -> Policy:
    """Read the policy. What can't be read keeps its default, which is the strict one."""
    try:
        values: dict[str, Any] = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        values = {}
    defaults = vars(Policy())
    values = {k: v for k, v in values.items() if k in defaults and type(v) is type(defaults[k])}
    return Policy(**values)
