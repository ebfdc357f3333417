"""`erase`: show every place that holds a text or a note, and then remove it from all of them."""

from dataclasses import dataclass, field, replace

from lorewell.erasure import places
from lorewell.erasure.clones import holds, kept_clones
from lorewell.erasure.eraser import Eraser, without_syncs
from lorewell.erasure.graph import Graph
from lorewell.erasure.local_rewrite import drop_refs, local_tips
from lorewell.erasure.out_of_reach import out_of_reach
from lorewell.erasure.places import Place
from lorewell.erasure.remote_rewrite import EVERY_REF
from lorewell.erasure.scrubber import Scrubber
from lorewell.erasure.target import Target
from lorewell.erasure.target_choice import target_of_note, target_of_text
from lorewell.errors import InvalidInput, NotFound
from lorewell.peers.peer import Peer
from lorewell.peers.remote import RemoteError, shown
from lorewell.wiki.wiki import Wiki

_CACHES = Place("cache", "indexes, vectors, copies of the past, held files", "are made again")


@dataclass(frozen=True)
class Erased:
    """Where the text is or was. `marker` replaces it; `out_of_reach` names where it may stay."""

    places: list[Place] = field(default_factory=list)
    out_of_reach: list[str] = field(default_factory=list)
    marker: str | None = None
    applied: bool = False
    pushed: bool = False
    notes: list[str] = field(default_factory=list)


def erase(
    wiki: Wiki, note_id: str | None, text: str | None, plain_folder: str, *, apply: bool
) -> Erased:
    """List the places that hold a note or a text, and with `apply` remove it from them all."""
    if (note_id is None) == (text is None):
        raise InvalidInput("`erase` takes either a note's id or a text.", "Give one of the two.")
    wanted = (note_id or "") if text is None else target_of_text(text, wiki.layout)
    with without_syncs(wiki) as peer:
        if not apply:
            return _survey(peer, wanted, plain_folder, may_be_offline=True)[0]
        eraser = Eraser(peer, plain_folder)
        notices = ["An earlier erasure was finished first."] if eraser.finish() else []
        with wiki.store.call(), wiki.change():
            pass  # a note's versions must include the one that an editor saved last
        try:
            result, target = _survey(peer, wanted, plain_folder, may_be_offline=False)
        except NotFound:
            if notices:
                return Erased(applied=True, notes=notices + wiki.meaning.sharing.finish_erasures())
            raise
        eraser.erase(target)
    notices += wiki.meaning.sharing.finish_erasures()
    is_pushed = any(place.kind == "remote" for place in result.places)
    return replace(result, applied=True, pushed=is_pushed, notes=notices)


def follow_erasures(wiki: Wiki, plain_folder: str) -> bool:
    """Take over the erasures that the remote has, and finish any that was cut short here."""
    with without_syncs(wiki) as peer:
        return Eraser(peer, plain_folder).finish()


def _survey(
    peer: Peer, wanted: Target | str, plain_folder: str, *, may_be_offline: bool
) -> tuple[Erased, Target]:
    wiki, repository, notices = peer.wiki, peer.repository, []
    try:
        if peer.url:
            peer.remote.fetch_every_ref(EVERY_REF)
    except RemoteError as error:
        if not may_be_offline:
            raise
        notices.append(f"{error.message} Erasing needs it, and may find more there.")
    try:
        with wiki.store.call():
            graph = Graph(repository, local_tips(repository), wiki.store.progress)
            target = target_of_note(wiki, graph, wanted) if isinstance(wanted, str) else wanted
            scrubber = Scrubber(graph, wiki.layout, target)
            found = [*places.in_base(peer, scrubber), *places.beside_base(wiki, scrubber)]
            beyond = list(out_of_reach(wiki, scrubber))
    finally:
        drop_refs(repository, EVERY_REF)
    for kind, clone in kept_clones(wiki, plain_folder):
        with without_syncs(clone) as other:
            if not holds(other, target):
                continue
            where = f"{clone.name}, in {clone.store.root}"
            if other.url in (None, peer.url):
                found.append(Place(kind, where))
            else:
                shared = f"The dropped base {where}, shares it with {shown(other.url or '')}."
                beyond.insert(0, f"{shared} Restore it, and erase it there too.")
    marker = target.name if target.name in target.markers.values() else None
    if found and (url := wiki.meaning.sharing.url()):
        found.append(Place("vectors", str(url), "those of its passages are removed"))
    return Erased([*found, _CACHES] if found else [], beyond, marker, notes=notices), target
