"""An erasure reaches the vectors in the shared database."""

import pytest
from machines import pages
from postgres import PASSWORD
from support import ids, put, run_json

import lorewell
from lorewell.index.vector_records import text_hash

SECRET = "zebrafish-4471"


def has(machines, text):
    """Whether any table has a passage."""
    graphs = [name for (name,) in machines.database.execute("SELECT name FROM lorewell_graphs")]
    query = "SELECT 1 FROM {} WHERE hash = %s"
    tables = ["lorewell_vectors", *graphs]
    return any(machines.database.execute(query.format(t), (text_hash(text),)) for t in tables)


def test_every_version_goes_and_other_bases_keep_theirs(machines, small_is_large):
    other = machines.base("bob", {"q": "walrus"})
    other.embed()
    ann = machines.base("ann", pages(60))
    versions = [f"Recorded {SECRET}.", f"Never recorded {SECRET}.", f"Latest {SECRET}."]
    ann.write("p", versions[0])
    for text in versions:
        if text not in ann.read("p").body:
            put(ann, "p", text)
        ann.embed()
    assert all(has(machines, text) for text in versions)

    (place,) = [place for place in ann.erase(text=SECRET).places if place.kind == "vectors"]
    assert "127.0.0.1" in place.where and PASSWORD not in place.where
    assert has(machines, versions[0])
    assert ann.erase(text=SECRET, apply=True).notes == []
    assert (machines.stored(), machines.graphs(), has(machines, "walrus")) == (61, [60], True)


def test_what_another_machine_sent_goes_too(machines, small_is_large):
    texts = pages(60) | {"p": "walrus 12"}
    bob = machines.base("bob", texts)
    bob.embed()
    machines.base("ann", texts).erase("p", apply=True)
    assert not has(machines, "walrus 12")
    bob.embed()  # his own copy is still searched, and is not sent again
    assert ids(bob.search("walrus 12", "semantic", 1)) == ["p"]
    assert not has(machines, "walrus 12")
    assert "f0/p0" in ids(bob.search(texts["f0/p0"], "semantic", 1))


@pytest.mark.parametrize("how", ["down", "unset"])
def test_if_it_cannot_be_reached_that_is_said_and_done_later(machines, monkeypatch, how):
    ann = machines.base("ann", {"p": f"At {SECRET}.", "q": "walrus"})
    ann.embed()
    with monkeypatch.context() as patch:
        if how == "down":
            machines.database.server.stop()
        else:
            patch.setenv("LOREWELL_VECTORS_URL", "none")
        (told,) = ann.erase(text=SECRET, apply=True).notes
        assert "erased text's vectors" in told
        assert "erased text's vectors" in str(run_json("doctor"))
    machines.database.server.start()
    assert has(machines, f"At {SECRET}.")
    ann.status()
    assert not has(machines, f"At {SECRET}.")
    assert "erased text's vectors" not in str(run_json("doctor"))


def test_a_peer_removes_its_own_when_it_follows(machines, pair):
    ann, bob = pair
    ann.write("secret", f"At {SECRET}.")
    ann.promote(ann.sync().branch, apply=True)
    bob.sync()
    bob.write("draft", f"Bob's unpushed {SECRET}.")
    lorewell.Workspace().models.pull(machines.embedder)
    bob.embed()
    assert machines.stored() == 3
    ann.erase(text=SECRET, apply=True)
    assert machines.stored() == 2
    bob.sync()
    assert machines.stored() == 1


def test_what_only_the_remote_had_goes_too(machines, pair):
    ann, bob = pair
    bob.write("draft", f"Bob's pushed {SECRET}.")
    bob.sync()
    lorewell.Workspace().models.pull(machines.embedder)
    bob.embed()
    assert machines.stored() == 2
    assert ann.erase(text=SECRET, apply=True).pushed
    assert machines.stored() == 1
