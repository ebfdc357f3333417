"""Finding and removing the private text of a note."""

import pytest

from lorewell.notes.comments import public_meta, public_text, without_comments
from lorewell.notes.note import Note


def words(text, **options):
    return " ".join(without_comments(Note(text), **options).body.split())


@pytest.mark.parametrize("wary", [False, True])
@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("a %%x%% b <!-- x --> c {/* x */} d", "a b c d"),
        ("%%\nx\n\n    %%\n\na %%x%% b %%x%% c", "a b c"),
        ("a <!-- x\n\n# x\n\nx --> b", "a b"),
        ("%% <!-- %% a <!-- %% --> b", "a b"),
        ("%%\n```\nx\n%%\na %%x%% b", "a b"),
        ("a\n\n%%\nx\n\nx", "a"),
        ("a\n\n[//]: # (x [[x]]\nx)\n\nb", "a b"),
        ("- a\n  #+BEGIN_COMMENT\n  x\n  #+END_COMMENT\n- b", "- a - b"),
        ("$a %%x%% b$", "$a b$"),
        ("a %%[^1] ![][i]%%\n\n[^1]: x[^2]\n    x\n\n[^2]: x\n\n[i]: x.png\n\nb", "a b"),
        ("a[^1] %%x[^1]%%\n\n[^1]: b", "a[^1] [^1]: b"),
        ("Write `%%` or `<!--`. %%x%% b", "Write `%%` or `<!--`. b"),
        ("```\n%%a%% <!-- b -->\n```\n%%x%%", "``` %%a%% <!-- b --> ```"),
        ('a\n\n    printf("%d%%")\n\nb %%x%%', 'a printf("%d%%") b'),
        ("a \\<!-- b", "a \\<!-- b"),
    ],
)
def test_comments_go_and_code_stays(text, public, wary):
    assert words(text, wary=wary) == public


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("a %%x\n\nx", "a"),
        ("a <!-- x\n\nx", "a"),
        ("a %%x%% b %%x", "a b"),
        ("a 50%% of %%x%% x", "a 50"),
        ("a %% x\n\nforgot to close %% x %% x", "a"),
        ("a %% x `%%` x %% b", "a"),
        ("a\n\n    %%x%%\n\nb", "a b"),
        ("a\n\n```\nb %%x%%", "a ``` b"),
        ("```mermaid\n%%{init: {}}%%\nA\n%% x\nB\n```", "```mermaid %%{init: {}}%% A B ```"),
    ],
)
def test_what_may_be_private_is_kept_from_others_but_not_from_its_owner(text, public):
    assert words(text, wary=True) == public
    assert "x" in words(text)


def test_what_follows_a_comment_keeps_its_meaning():
    assert without_comments(Note("%%x%%---\na: b\n---\n")).block is None
    assert without_comments(Note("- a\n\n<!-- x -->\n\n- b\n")).text == "- a\n\n<!-- -->\n\n- b\n"


@pytest.mark.parametrize(
    "yaml",
    [
        "a: b # x\n# x: x",
        "a: b %%x%%",
        'a: "b <!-- x"',
        "a: b\n%%\nx: x\n%%",
        "a: b\n<!-- x: x -->",
        'a: "b \\x25\\x25x\\x25\\x25"',
        "a: b\nc: d: e # x",
    ],
)
def test_frontmatter_loses_its_comments(yaml):
    meta = public_meta(Note(f"---\n{yaml}\n---\n"))
    assert "x" not in str(meta) and "b" in meta["a"]


def test_a_title_loses_a_comment_that_it_only_opens():
    assert public_text("Plan <!-- x --> B %%x") == "Plan  B"
