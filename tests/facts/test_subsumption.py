"""Learning with the real embedder and judge."""

import pytest
from fact_samples import FIFTEEN, THIRTY, fact_of
from filelock import FileLock
from support import put

from lorewell.base.opened import wiki_of
from lorewell.comparison.comparer import Comparer
from lorewell.facts.judges import comparer_for

pytestmark = pytest.mark.usefixtures("real_models")


def test_another_wording_is_merged_and_both_are_found(base):
    first = base.learn("The backup runs every night.", refs="https://example.com/a")
    second = base.learn("The backup is run each night.", refs="https://example.com/b")
    assert (second.outcome, second.id, second.notes) == ("merged", first.id, [])
    fact = fact_of(base, first.id)
    assert (fact.wordings, fact.sources) == (["The backup is run each night."], 2)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (FIFTEEN, THIRTY),
        (
            "The feature flag is enabled in production.",
            "The feature flag is disabled in production.",
        ),
        ("Alice likes jazz.", "Alice does not like jazz."),
    ],
)
def test_opposites_conflict(base, old, new):
    base.learn(old)
    assert base.learn(new).outcome == "conflict"


def test_swapped_roles_are_never_merged(base):
    base.learn("The gateway calls the billing service.")
    assert base.learn("The billing service calls the gateway.").outcome != "merged"


def test_an_observation_bears_out_a_hedged_hypothesis(base):
    guess = base.learn("The connection pool may be leaking sockets.", type="hypothesis")
    seen = base.learn("The connection pool is leaking sockets.")
    assert (seen.outcome, seen.id) == ("confirmed", guess.id)
    assert fact_of(base, guess.id).type == "observation"


def test_no_judge_is_asked_when_nothing_is_near(base):
    base.learn(FIFTEEN)
    comparer = comparer_for(wiki_of(base))
    before = comparer.judge_calls
    assert base.learn("Tomatoes need six hours of sun.").outcome == "created"
    assert comparer.judge_calls == before


def test_another_language_is_not_judged_and_the_reply_says_so(base):
    base.learn("Die Sicherung läuft jede Nacht auf dem Server.")
    second = base.learn("Die Sicherung wird jede Nacht auf dem Server ausgeführt.")
    assert second.outcome == "created"
    assert "language" in second.notes[0]


def test_models_run_outside_the_write_lock(base, monkeypatch):
    base.learn(FIFTEEN)
    compare, calls = Comparer.compare, []

    def watched(*arguments, **options):
        with FileLock(wiki_of(base).store.state / "lock", timeout=0):
            calls.append(arguments)
        return compare(*arguments, **options)

    monkeypatch.setattr(Comparer, "compare", watched)
    assert base.learn(THIRTY).outcome == "conflict"
    assert calls


def test_a_scan_finds_opposite_sentences(vault):
    put(vault, "a", "The feature flag is enabled in production. Cats purr when they are content.")
    put(vault, "b", "The feature flag is disabled in production. Cats purr when content.")
    (found,) = vault.conflicts(scan=True).conflicts
    assert all("flag" in side.text for side in found.sides)


def test_clusters_follow_meaning(base):
    pets = ["Cats sleep most of the day.", "A kitten naps in the sun.", "Felines doze a lot."]
    money = ["Invoices are due in a month.", "Customers pay their bills late."]
    names = [each.id for each in base.learn(pets + money)]
    assert [sorted(c.facts) for c in base.clusters().clusters] == [
        sorted(names[:3]),
        sorted(names[3:]),
    ]


def test_case_counts_in_code_options_and_units(base):
    for pair in (
        ("The flag -r lists a folder.", "The flag -R lists a folder."),
        ("The link carries 10 Mb a second.", "The link carries 10 MB a second."),
        ("The class is called `Url`.", "The class is called `URL`."),
    ):
        assert [each.outcome for each in base.learn(pair)] == ["created"] * 2
    assert base.learn("THE CLASS IS CALLED `URL`").outcome == "merged"
