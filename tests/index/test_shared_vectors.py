"""Machines that share vectors through a real PostgreSQL, and what they do when it fails."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import embedding_server
import psycopg
import pytest
from machines import pages
from postgres import PASSWORD
from support import ids, put, run, run_json

from lorewell.base.opened import wiki_of
from lorewell.index import postgres_link

PAGES = pages(100)
QUERY = PAGES["f1/p7"]


def nearest(base, text=QUERY, limit=1):
    """The hits of a search that has nothing to say about the database."""
    hits = base.search(text, "semantic", limit)
    assert not [note for note in hits.notes if "database" in note]
    return ids(hits)


def notice(base):
    """The one notice about the database, from a search that works all the same."""
    hits = base.search(QUERY, "semantic", 1)
    (told,) = [note for note in hits.notes if "vector" in note]
    assert ids(hits) == ["f1/p7"] and PASSWORD not in told
    return told


def holds_signs(base):
    return wiki_of(base).meaning._open[1].matrix._table is not None


def until(condition):
    while not condition():
        time.sleep(0.02)


def test_a_second_machine_embeds_only_what_is_new(machines):
    machines.base("ann", PAGES).embed()
    assert len(machines.embedded()) == machines.stored() == 100
    bob = machines.base("bob", PAGES | {"own": "walrus"})
    assert run_json("reindex", bob.path, "--embed") == {"pages": 101, "vectors": 101}
    assert (machines.embedded(), machines.stored()) == (["walrus"], 101)
    assert nearest(bob) == ["f1/p7"]
    records = machines.database.execute("SELECT hash || record FROM lorewell_vectors")
    assert not any(b"walrus" in record for (record,) in records)


def test_machines_that_start_together_share_the_work(machines):
    bases = [machines.base(machine, pages(600)) for machine in ("ann", "bob")]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda base: base.embed(), bases)) == [600, 600]
    assert machines.stored() == 600 <= len(machines.embedded()) < 1000


def test_other_weights_under_the_same_name_are_kept_apart(machines, monkeypatch):
    machines.base("ann", PAGES).embed()
    vector = embedding_server.vector
    monkeypatch.setattr(embedding_server, "vector", lambda text: vector(text)[::-1])
    bob = machines.base("bob", PAGES)
    bob.embed()
    assert (machines.stored(), nearest(bob)) == (200, ["f1/p7"])


def test_a_damaged_row_is_embedded_again(machines):
    machines.base("ann", {"p": "walrus"}).embed()
    machines.database.execute("UPDATE lorewell_vectors SET record = 'junk'")
    machines.embedded()
    assert (machines.base("bob", {"p": "walrus"}).embed(), machines.embedded()) == (1, ["walrus"])


def test_vectors_from_before_the_setting_get_there(machines, monkeypatch):
    monkeypatch.setenv("LOREWELL_VECTORS_URL", "none")
    ann = machines.base("ann", PAGES)
    ann.embed()
    machines.embedded()
    monkeypatch.setenv("LOREWELL_VECTORS_URL", machines.database.url)
    ann.embed()
    assert (machines.stored(), machines.embedded()) == (100, [])


@pytest.mark.parametrize(
    "wipe", ["TRUNCATE lorewell_vectors", "DROP SCHEMA public CASCADE; CREATE SCHEMA public"]
)
def test_a_wiped_database_is_filled_again_by_a_server(machines, small_is_large, monkeypatch, wipe):
    monkeypatch.setattr("lorewell.index.sharing._ROUND_SECONDS", 0.05)
    ann = machines.base("ann", PAGES, background=True)
    ann.embed()
    machines.database.execute(wipe)
    sharing = wiki_of(ann).meaning.sharing

    def is_restored():
        assert ids(ann.search(QUERY, "semantic", 1)) == ["f1/p7"]
        until(lambda: not sharing.is_busy)
        return (machines.stored(), machines.graphs()) == (100, [100])

    until(is_restored)
    assert nearest(ann) == ["f1/p7"]


def test_clones_share_a_graph_and_see_only_their_own_pages(machines, small_is_large):
    ann = machines.base("ann", PAGES | {"anns": "walrus tusk"})
    ann.embed()
    bob = machines.base("bob", PAGES | {"bobs": "walrus whisker"})
    bob.embed()
    assert machines.graphs() == [102]
    assert (nearest(ann, "walrus whisker"), nearest(bob, "walrus tusk")) == (["anns"], ["bobs"])
    assert not holds_signs(ann) and not holds_signs(bob)


def test_another_clones_pages_crowd_out_nothing(machines, small_is_large):
    ann = machines.base("ann", PAGES | {"anns": "walrus tusk ivory"})
    ann.embed()
    bob = machines.base("bob", PAGES)
    bob.embed()
    for number in range(70):
        put(bob, f"near{number}", f"walrus tusk {'.' * number} x")
    bob.embed()
    assert machines.graphs() == [171]
    assert nearest(ann, "walrus tusk x") == ["anns"]


def test_an_unrelated_base_gets_a_graph_of_its_own(machines, small_is_large):
    machines.base("ann", pages(250, seed=1), "big").embed()
    small = machines.base("ann", PAGES)
    small.embed()
    assert (machines.graphs(), nearest(small), holds_signs(small)) == ([100, 250], ["f1/p7"], False)
    (name,) = machines.database.execute("SELECT name FROM lorewell_graphs WHERE size = 100")[0]
    query = "SELECT indexdef FROM pg_indexes WHERE tablename = %s"
    assert "USING hnsw" in str(machines.database.execute(query, (name,)))


def test_a_rewritten_base_leaves_its_graph_which_is_dropped_in_time(machines, small_is_large):
    ann = machines.base("ann", pages(100, seed=1))
    ann.embed()
    machines.database.execute("UPDATE lorewell_graphs SET used = now() - interval '40 days'")
    for page, text in pages(110).items():
        put(ann, page, text)
    ann.embed()
    assert (machines.graphs(), nearest(ann)) == ([110], ["f1/p7"])


def test_a_graph_from_a_backup_gets_what_it_lacks(machines, small_is_large):
    ann = machines.base("ann", PAGES)
    ann.embed()
    ((name,),) = machines.database.execute("SELECT name FROM lorewell_graphs")
    machines.database.execute(
        f"DELETE FROM {name} WHERE hash IN (SELECT hash FROM {name} LIMIT 10);"
        "UPDATE lorewell_graphs SET size = 90"
    )
    ann.embed()
    assert machines.graphs() == [100]


def test_no_search_builds_a_graph_or_waits_for_one(machines, small_is_large):
    ann = machines.base("ann", PAGES)
    ann.embed(seconds=60)
    assert (nearest(ann), machines.graphs()) == (["f1/p7"], [])
    assert "no graph in the vector database yet" in ann.status().notes[-1]
    with psycopg.connect(machines.database.url) as builder:
        builder.execute("SELECT pg_advisory_xact_lock(id) FROM lorewell_models")
        ann.embed()
        assert (nearest(ann), machines.graphs()) == (["f1/p7"], [])
    ann.embed()
    assert machines.graphs() == [100]
    assert "searched through its graph" in ann.status().notes[-1]


def test_everything_goes_on_while_it_is_down(machines, small_is_large):
    ann = machines.base("ann", PAGES)
    ann.embed()
    assert nearest(ann) == ["f1/p7"]
    machines.database.server.stop()
    assert "can't be reached" in notice(ann)
    ann.write("new", "walrus")
    assert ann.learn("The walrus has tusks.").outcome == "created"
    assert "can't be reached" in run("reindex", ann.path, "--embed").stderr
    assert "can't be reached" in ann.status().notes[-1]
    assert ids(ann.search("walrus", "semantic", 1)) == ["new"]
    machines.database.server.start()
    ann.embed()
    assert (nearest(ann), machines.stored(), machines.graphs()) == (["f1/p7"], 102, [102])


def test_a_restart_goes_unnoticed(machines, small_is_large):
    ann = machines.base("ann", PAGES)
    ann.embed()
    nearest(ann)
    machines.database.execute(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
        "WHERE application_name = 'lorewell'"
    )
    assert nearest(ann) == ["f1/p7"]


def test_a_hung_database_is_given_up_on_and_left_alone(machines, small_is_large, monkeypatch):
    ann = machines.base("ann", PAGES)
    ann.embed()
    nearest(ann)
    with machines.database.server.frozen():
        assert "doesn't answer" in notice(ann)
        monkeypatch.setattr(postgres_link, "_HURRIED_SECONDS", 9999)  # nobody waits again
        assert "doesn't answer" in notice(ann)
        assert "doesn't answer" in run("search", ann.path, "w1", "--mode", "hybrid").stderr
    monkeypatch.setattr(postgres_link, "_REST_SECONDS", 0)
    assert nearest(ann) == ["f1/p7"]


def test_each_fault_is_named_and_a_reader_can_still_fetch(machines, small_is_large, monkeypatch):
    database, user = machines.database, f"reader_{machines.database.name}"
    database.execute(f"CREATE USER {user} PASSWORD '{PASSWORD}'")
    as_reader = database.url.replace("//lorewell", f"//{user}")
    ann = machines.base("ann", PAGES)
    faults = {
        database.url.replace(PASSWORD, f"{PASSWORD}x"): "refused the login",
        f"{database.url}_gone": "has no such database",
        f"{database.url}?{PASSWORD}=1": "malformed",
        database.url.replace(PASSWORD, f"{PASSWORD}%zz"): "malformed",
        f"mysql://me:{PASSWORD}@127.0.0.1": "vectors.url can't be",
        as_reader: "denies this user a privilege",
    }
    for url, told in faults.items():
        monkeypatch.setenv("LOREWELL_VECTORS_URL", url)
        ann.embed()
        assert told in notice(ann)

    database.execute(f"GRANT CREATE ON SCHEMA public TO {user}")
    ann.embed()
    assert "lacks pgvector" in wiki_of(ann).meaning.sharing.notices()[0]
    database.execute(f"REVOKE INSERT ON lorewell_vectors FROM {user}")
    machines.embedded()
    machines.base("bob", PAGES | {"own": "walrus"}).embed()
    assert (machines.embedded(), machines.stored()) == (["walrus"], 100)


def test_without_the_extra_it_says_what_to_install(machines, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    ann = machines.base("ann", PAGES)
    assert ann.embed() == 100
    assert "lorewell[postgres]" in notice(ann)
