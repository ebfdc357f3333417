"""Long-term knowledge that agents and people share: markdown, signed history, fast search."""

from __future__ import annotations

import os

# A hook starts here too, and importing `typing` would take a fifth of its time.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from lorewell.anchors.verdicts import CodeCheck
    from lorewell.base import Base
    from lorewell.capture.ingestion import IngestedFolder, Source
    from lorewell.capture.source_store import Ingested
    from lorewell.erasure.erase import Erased
    from lorewell.errors import (
        Conflict,
        InvalidInput,
        LimitExceeded,
        LorewellError,
        NotFound,
        Refused,
        StaleVersion,
        StorageError,
    )
    from lorewell.facts.clusters import Clusters
    from lorewell.facts.explanation import Explanation
    from lorewell.facts.fact import Fact
    from lorewell.facts.fact_query import Facts
    from lorewell.facts.fact_update import Updated
    from lorewell.facts.inbox import Inbox
    from lorewell.facts.learner import Learned
    from lorewell.facts.ontology import TopicTree
    from lorewell.facts.pairs import Disagreement
    from lorewell.facts.resolution import Resolved
    from lorewell.facts.subsumption import Subsumed
    from lorewell.index.results import Hit, Match, Results
    from lorewell.jobs.runs import Question
    from lorewell.models.language import ProviderError
    from lorewell.models.model import ModelError
    from lorewell.peers.audit import Audit
    from lorewell.peers.blame import BlamedLine
    from lorewell.peers.clone import Cloned
    from lorewell.peers.promotion import Promotion
    from lorewell.peers.proposals import Proposal
    from lorewell.peers.rejection import Rejection
    from lorewell.peers.remote import RemoteError
    from lorewell.peers.sync import Synced
    from lorewell.peers.trust_changes import Peers, Trusted
    from lorewell.recall.context import Context
    from lorewell.recall.pipeline import Recall
    from lorewell.sources.material import NoText
    from lorewell.sources.url_fetch import FetchFailed
    from lorewell.store.runs import new_run
    from lorewell.store.settings import Setting
    from lorewell.upkeep.autolink import Autolinked
    from lorewell.upkeep.base_import import Imported
    from lorewell.upkeep.base_merge import Merged
    from lorewell.upkeep.bundles import Exported
    from lorewell.upkeep.lint import Finding
    from lorewell.upkeep.migration import Migrated
    from lorewell.upkeep.repairs import WrapUp
    from lorewell.upkeep.verification import Verified
    from lorewell.wiki.links import Links
    from lorewell.wiki.page_read import ListedNote, Page
    from lorewell.wiki.page_write import Change
    from lorewell.wiki.status import Status
    from lorewell.wiki.timeline import Diff, Op
    from lorewell.wiki.undo import Undone
    from lorewell.wiki.undo_scope import RunPart, UndoScope
    from lorewell.workspace.agent_files import AgentFile, AgentFiles
    from lorewell.workspace.jobs import Jobs, JobStatus
    from lorewell.workspace.locations import Location
    from lorewell.workspace.models import ModelInfo, Models
    from lorewell.workspace.trash import Trashed
    from lorewell.workspace.workspace import Created, Dropped, Me, Workspace

__version__ = "0.1.0"

# ONNX Runtime reads this when it is imported. Its own switch, called later, comes too late.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "AgentFile",
    "AgentFiles",
    "Audit",
    "Autolinked",
    "Base",
    "BlamedLine",
    "Change",
    "Cloned",
    "Clusters",
    "CodeCheck",
    "Conflict",
    "Context",
    "Created",
    "Diff",
    "Disagreement",
    "Dropped",
    "Erased",
    "Explanation",
    "Exported",
    "Fact",
    "Facts",
    "FetchFailed",
    "Finding",
    "Hit",
    "Imported",
    "Inbox",
    "Ingested",
    "IngestedFolder",
    "InvalidInput",
    "JobStatus",
    "Jobs",
    "Learned",
    "LimitExceeded",
    "Links",
    "ListedNote",
    "Location",
    "LorewellError",
    "Match",
    "Me",
    "Merged",
    "Migrated",
    "ModelError",
    "ModelInfo",
    "Models",
    "NoText",
    "NotFound",
    "Op",
    "Page",
    "Peers",
    "Promotion",
    "Proposal",
    "ProviderError",
    "Question",
    "Recall",
    "Refused",
    "Rejection",
    "RemoteError",
    "Resolved",
    "Results",
    "RunPart",
    "Setting",
    "Source",
    "StaleVersion",
    "Status",
    "StorageError",
    "Subsumed",
    "Synced",
    "TopicTree",
    "Trashed",
    "Trusted",
    "UndoScope",
    "Undone",
    "Updated",
    "Verified",
    "Workspace",
    "WrapUp",
    "clone",
    "new",
    "new_run",
    "open",
]

# These load at first use, so that a command starts without the modules that it doesn't need.
_LAZY = {
    "Base": "base",
    "Conflict": "errors",
    "InvalidInput": "errors",
    "LimitExceeded": "errors",
    "LorewellError": "errors",
    "NotFound": "errors",
    "Refused": "errors",
    "StaleVersion": "errors",
    "StorageError": "errors",
    "Erased": "erasure.erase",
    "Hit": "index.results",
    "Match": "index.results",
    "Results": "index.results",
    "ProviderError": "models.language",
    "ModelError": "models.model",
    "new_run": "store.runs",
    "Setting": "store.settings",
    "Context": "recall.context",
    "Links": "wiki.links",
    "ListedNote": "wiki.page_read",
    "Page": "wiki.page_read",
    "Recall": "recall.pipeline",
    "Status": "wiki.status",
    "Diff": "wiki.timeline",
    "Op": "wiki.timeline",
    "Undone": "wiki.undo",
    "UndoScope": "wiki.undo_scope",
    "RunPart": "wiki.undo_scope",
    "Change": "wiki.page_write",
    "Location": "workspace.locations",
    "ModelInfo": "workspace.models",
    "Models": "workspace.models",
    "Trashed": "workspace.trash",
    "Created": "workspace.workspace",
    "Dropped": "workspace.workspace",
    "Me": "workspace.workspace",
    "Workspace": "workspace.workspace",
    "IngestedFolder": "capture.ingestion",
    "Source": "capture.ingestion",
    "Ingested": "capture.source_store",
    "Clusters": "facts.clusters",
    "CodeCheck": "anchors.verdicts",
    "Explanation": "facts.explanation",
    "Fact": "facts.fact",
    "Inbox": "facts.inbox",
    "Learned": "facts.learner",
    "TopicTree": "facts.ontology",
    "Disagreement": "facts.pairs",
    "Facts": "facts.fact_query",
    "Resolved": "facts.resolution",
    "Subsumed": "facts.subsumption",
    "Updated": "facts.fact_update",
    "Question": "jobs.runs",
    "Audit": "peers.audit",
    "BlamedLine": "peers.blame",
    "Cloned": "peers.clone",
    "Promotion": "peers.promotion",
    "Proposal": "peers.proposals",
    "Rejection": "peers.rejection",
    "RemoteError": "peers.remote",
    "Synced": "peers.sync",
    "Peers": "peers.trust_changes",
    "Trusted": "peers.trust_changes",
    "FetchFailed": "sources.url_fetch",
    "NoText": "sources.material",
    "Autolinked": "upkeep.autolink",
    "Exported": "upkeep.bundles",
    "Imported": "upkeep.base_import",
    "Finding": "upkeep.lint",
    "Merged": "upkeep.base_merge",
    "Migrated": "upkeep.migration",
    "WrapUp": "upkeep.repairs",
    "Verified": "upkeep.verification",
    "AgentFile": "workspace.agent_files",
    "AgentFiles": "workspace.agent_files",
    "Jobs": "workspace.jobs",
    "JobStatus": "workspace.jobs",
}

if not TYPE_CHECKING:  # a type checker would take any name for valid

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _LAZY:
            raise AttributeError(f"module 'lorewell' has no attribute {name!r}")
        return getattr(import_module(f"lorewell.{_LAZY[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})


def open(name_or_path: str | os.PathLike[str]) -> Base:
    """Open a base by name, or any folder by path. This changes nothing in it."""
    return _workspace().open(name_or_path)


def clone(
    url: str | os.PathLike[str],
    name_or_path: str | os.PathLike[str] | None = None,
    *,
    creator: str | None = None,
) -> Base:
    """Become a peer of the base at a git remote, and open it. `creator` pins that key."""
    workspace = _workspace()
    return workspace.open(workspace.clone(url, name_or_path, creator=creator).path)


def new(name_or_path: str | os.PathLike[str], *, project: bool = False, topic: str = "") -> Base:
    """Make a base unless it exists, and open it."""
    workspace = _workspace()
    return workspace.open(workspace.new(name_or_path, project=project, topic=topic).path)


def _workspace() -> Workspace:
    from lorewell.workspace.workspace import Workspace

    return Workspace()
