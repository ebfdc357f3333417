import pytest

from lorewell.notes.links import find_links
from lorewell.notes.note import Note
from lorewell.notes.tags import find_tags


def targets(text):
    return [link.target for link in find_links(Note(text)) if not link.is_echo]


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("#kiln, then #glaze/green. **#bold** (a #y1984)", "kiln glaze/green bold y1984"),
        (
            "#釉薬。 #печь #เคลือบ #می\u200cشود #🔥 #हिंदी",
            "釉薬 печь เคลือบ می\u200cشود 🔥 हिंदी",
        ),
        ("# Title #draft\n\n- [ ] fire #to-do\n\n>#quoted\n\n|#cell|", "draft to-do quoted cell"),
        ("---\ntags: [Kiln]\nnote: a #comment\n---\n#kiln #clay", "Kiln clay"),
        ("## Heading ##\n#1984 #١٢ C# a#b \\#no &#35; [#A] #+BEGIN_QUOTE", ""),
        ("`#span` <!-- #hidden -->\n```c\n#include <a>\n```\n\n    #indented", ""),
        ("$a #b$ and\n$$\n#c\n$$", ""),
        ("https://example.com/?a=#top [a #b](#c) [[Page #part]] [[a|#b]]\n\n[r]: #top", ""),
        ('<b style="color: #ff0000">a</b> <font color=#abc>\n<style>\np {x: #fff}\n</style>', ""),
        ("## Part {#id}\n\n## Other {/* #id */}", ""),
        ("## Log\n\t- fired #kiln\n\t  ```\n\t  #code\n\t  ```\n\t\t- #deep", "kiln deep"),
    ],
)
def test_tags_in_the_text(text, tags):
    assert find_tags(Note(text)) == tags.split()


@pytest.mark.parametrize("opening", ["", "- ", "\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_logseqs_page_properties(opening, newline):
    lines = ["title:: Why: cracks?", "Alias:: Big Oven, [[Hot, dry]]", "tags:: a, b c #d", ""]
    text = opening + newline.join([*lines, "- Slowly. #[[two words]]", "  alias:: a block's"])
    note = Note(text)
    assert (note.title("file"), note.aliases) == ("Why: cracks?", ["Big Oven", "Hot, dry"])
    assert find_tags(note) == ["a", "b c", "d", "two words"]
    assert note.summary.startswith("- Slowly.")
    assert Note(f"{opening}description:: On drying{newline}- Slowly.").summary == "On drying"


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("$R[[x]]$ and $$K[[t]]$$ and $[f](x)$, see [[a]]", "a"),
        ("$$\nK[[t]]\n\n- L[[u]]\n$$\n[[a]]", "a"),
        ("> $$\n> K[[t]]\n> $$\n\nSo $$x =\nK[[t]]$$ in [[a]]", "a"),
        ("$5 for [[a]] and $10 for [[b]], US$5/[[c]]/US$6", "a b c"),
        ("20$, [[a]] or 30$", "a"),
        ("\\$[[a]]\\$ `$`[[b]]`$`", "a b"),
        ("$x [[a]]\n\n[[b]] y$", "a b"),
        ("[[$HOME]] and [[US$]], $5 in [[CA$]]", "$HOME US$ CA$"),
        ("- cheap $$\n- [[a]]\n- dear $$\n\n$$$ [[b]] $$$", "a b"),
        ("$$\nnever closed [[a]]", "a"),
        ("## Log\n\t- [[a]] `[[no]]`\n\t\t- [[b]]\n\t\t  ```\n\t\t  [[no]]\n\t\t  ```", "a b"),
        ("- a\n  #+BEGIN_SRC sh\n  [[ -f no ]]\n  #+END_SRC\n- [[a]]", "a"),
        ("text\n\n\tcode [[no]]\n\nmore\n\n    - [[no]]", ""),
        ("[label]([[a]]) #[[b]] {{embed [[c]]}} [block](((64f0-aa)))", "a b c"),
        ('[[{{date}}]] [[<% tp.x("a|b") %>]] [x](<% y %>) [x]({{url}}) [[${FOAM_TITLE}]]', ""),
        ("export const a = [[1, 2]];\n\n<Plot rows={[[3]]} />\n\n{/* [[no]] */} [[a]]", "a"),
        ("export function A() {\n  a();\n\n  return [[1]];\n}\n\n[[a]]", "a"),
        ("import duties from [[a]]\n\nexport default rates to [[b]]", "a b"),
        ('<Tab label="a">\n```sh\n[[ -f a ]]\n\nb\n```\n</Tab>\n\n[[a]]', "a"),
        ('[[a]]\n\n[//begin]: # "Generated"\n[a]: x/a.md "The "a""\n[b]: b.md', "a b.md"),
        ("[[Some title]]\n\n[Some title]: other.md", "other.md"),
    ],
)
def test_what_is_a_link(text, found):
    assert targets(text) == found.split()
    assert targets(text.replace("\n", "\r\n")) == found.split()


def test_links_in_properties_have_exact_spans():
    text = (
        "---\nup: \"[é](a%20b.md#top)\"\nsee:\n  - '[x](Ann''s.md)'\n  - \"[[c|d]]\"\n"
        'site: "[x](https://example.com)"\npattern: "[a-z](x|y)"\n---\n'
    )
    found = [(link.target, text[link.start : link.end]) for link in find_links(Note(text))]
    assert found == [("a b.md", "a%20b.md"), ("Ann's.md", "Ann''s.md"), ("c", "c")]


def test_mdx_code_is_neither_title_nor_summary():
    note = Note(
        "import Tabs from '@theme/Tabs';\nimport {\n  A,\n} from './a';\n\n"
        "export const b = {\n  c: 1,\n};\n\n{/* draft */}\n\n# Priming {#prime}\n\n"
        "<Tabs\n  onChange={() => 1}\n  id='a'>\n\n:::tip\n\nOpen the valve.\n"
    )
    assert (note.title("file"), note.summary) == ("Priming", "Open the valve.")
