"""Where a file has gone since it was read."""

from support import file_of, put

from lorewell.base.opened import wiki_of
from lorewell.wiki.past import reading
from lorewell.wiki.whereabouts import moved_to


def where(base, name, version=None):
    with reading(wiki_of(base)) as wiki:
        return moved_to(wiki, name, version)


def test_a_page_that_stayed_came_back_or_went_has_not_moved(either):
    assert where(either, "pump") is None
    version = either.write("pump", "It lifts water.").version
    assert where(either, "pump", version) is None
    move = either.move("pump", "lifter")
    assert where(either, "pump", version) == "lifter"
    either.undo(move.op)
    assert where(either, "pump", version) is None
    either.move("pump", "hoist")
    either.delete("hoist")
    assert where(either, "pump", version) is None


def test_the_version_tells_a_page_from_the_one_that_took_its_name(either):
    first = either.write("pump", "It lifts water.").version
    either.move("pump", "lifter")
    second = either.write("pump", "Another page.").version
    assert (where(either, "pump", first), where(either, "pump", second)) == ("lifter", None)


def test_a_version_and_a_rename_that_history_lacks(either):
    either.write("pump", "It lifts water.\n" * 20)
    put(either, "pump", file_of(either, "pump").read_text() + "And more.\n")
    version = either.read("pump").version
    file_of(either, "pump").rename(file_of(either, "lifter"))
    assert where(either, "pump", version) == "lifter"


def test_a_peers_move_is_followed(team, pair):
    ann, bob = pair
    version = bob.read("p").version
    bob.write("other", "So that the sync is a merge.")
    ann.move("p", "q")
    team.publish(ann)
    bob.sync()
    assert where(bob, "p", version) == "q"
