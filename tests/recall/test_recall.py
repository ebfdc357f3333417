import pytest
from support import ids, put, run, run_json

from lorewell.token_counts import estimate_tokens

SKILL = "---\ntype: skill\n---\n" + "".join(
    f"Step {n}: bleed the radiator valve.\n" for n in range(30)
)


@pytest.fixture
def bases(workspace):
    personal = workspace.open(workspace.new("mine").path)
    project = workspace.open(workspace.new("team", project=True).path)
    put(personal, "boiler", "The boiler pressure should be 1.5 bar when cold.")
    put(personal, "tyres", "Tyre pressure is checked monthly.")
    put(project, "boiler", "The boiler pressure should be 1.5 bar when cold.")
    put(project, "radiators", SKILL)
    for number in range(30):
        put(project, f"minutes{number}", f"Meeting {number} covered the budget and the roadmap.")
    return personal, project


def test_scores_compare_across_bases_of_any_size(workspace, bases):
    found = workspace.recall("what should the boiler pressure be?")
    assert {(hit.label, hit.id) for hit in found.hits} == {
        ("personal", "boiler"),
        ("project", "boiler"),
    }
    assert found.hits[0].score == found.hits[1].score
    assert "1.5 bar" in found.text
    assert "project base team" in found.text


@pytest.mark.parametrize(
    "prompt",
    ["thanks, go on", "what is it?", "refactor the parser so that monthly exports are faster"],
)
def test_nothing_is_better_than_noise(workspace, bases, prompt):
    found = workspace.recall(prompt)
    assert (found.hits, found.text) == ([], "")


def test_previews_give_way_to_links_but_skills_stay_inline(workspace, bases):
    assert workspace.recall("boiler").hits[0].text
    workspace.configure("recall.links_threshold", 10)
    found = workspace.recall("boiler")
    assert (found.links_first, found.hits[0].text) == (True, "")
    assert "Step 29" in workspace.recall("bleed a radiator").text
    workspace.configure("recall.skill_inline_max", 80)
    assert len(workspace.recall("bleed a radiator").hits[0].text) <= 80
    workspace.configure("recall.skill_inline_max", 0)
    assert not workspace.recall("bleed a radiator").hits[0].text


@pytest.mark.parametrize("budget", [100, 150, 300])
def test_the_budget_holds(workspace, bases, budget):
    for query in ("bleed a radiator", "budget roadmap"):
        found = workspace.recall(query, budget=budget, limit=10)
        assert found.hits
        assert estimate_tokens(found.text) == found.tokens <= budget


def test_narrowing_by_base_and_type(workspace, bases):
    assert [hit.base for hit in workspace.recall("boiler", ["mine"]).hits] == ["mine"]
    assert ids(workspace.recall("radiator valve", type="skill").hits) == ["radiators"]


def test_the_command(bases):
    assert run_json("recall", "tyre", "pressure")["hits"][0]["id"] == "tyres"
    done = run("recall", "zeppelins")
    assert (done.returncode, done.stdout) == (0, "")


def test_small_talk_recalls_nothing_unless_it_is_a_subject(workspace, vault):
    put(vault, "chat", "谢谢。Danke, mach weiter. Go ahead, thanks.")
    put(vault, "lang", "# Go\nIt has goroutines.")
    for prompt in ("谢谢", "danke, mach weiter", "thanks"):
        assert not workspace.recall(prompt, [vault.path]).hits
    assert workspace.recall("Go", [vault.path]).hits[0].id == "lang"
