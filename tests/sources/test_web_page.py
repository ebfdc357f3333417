import pytest

from lorewell import limits
from lorewell.errors import LimitExceeded
from lorewell.notes.links import find_links
from lorewell.notes.note import Note
from lorewell.sources.extraction import extract
from lorewell.sources.formats.web_page import read_html
from lorewell.sources.material import Raw
from lorewell.sources.quotations import has_quotation

PROSE = "<p>The pump lifts four litres of rain water a minute into the greenhouse.</p>" * 3
TEX = '<annotation encoding="application/x-tex">a^2</annotation>'
MATH = f"<math><semantics><mi>a</mi>{TEX}</semantics></math>"


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ('<div class="titlepage"><div><h2><a id="s"></a>Why?</h2></div></div>', "## Why?"),
        ('<h2>Use<a class="headerlink" href="#use">¶</a></h2>', "## Use"),
        ('<h3><button aria-expanded="false">Is it safe?</button></h3>', "### Is it safe?"),
        ("<aside>One</aside><aside>two</aside>", "One\n\ntwo"),
        ('<figure><img alt="A kiln"><figcaption>Hot</figcaption></figure>', "A kiln\n\nHot"),
        ("<dl><dt>Slip<dd>Wet clay<dt>Grog<dd>Grit</dl>", "Slip\n\nWet clay\n\nGrog\n\nGrit"),
        ('<ul><li><a href="/a">A</a><li><b>B<li>C</ul>', "- A\n- B\n- C"),
        ('<ol start="9"><li>a<li>b<ul><li>c</ul><li value="2">d', "9. a\n10. b\n\n    - c\n2. d"),
        ("<ol reversed><li>a<li>b</ol>", "2. a\n1. b"),
        ('<ol type="I" start="4"><li>x</ol><ol type="a" start="27"><li>y', "- IV. x\n\n- aa. y"),
        ("10<sup>6</sup> 10<sup>−3</sup> H<sub>2</sub>O 1<sup>st</sup>", "10⁶ 10⁻³ H₂O 1st"),
        ("2<sup>n+1</sup> 10<sup>2.5</sup> <code>2<sup>8</sup></code>", "2^(n+1) 10^(2.5) `2⁸`"),
        ('10<span style="font-size:7pt;vertical-align:super">6</span>', "10⁶"),
        ('<code>H<span style="vertical-align: sub">2</span>O</code>', "`H₂O`"),
        ('In 1990<sup><a href="#n">[2]</a></sup>', "In 1990[2]"),
        ("<del>10</del> 12 and <b>1</b>5 pu<wbr>m&shy;p", "~~10~~ 12 and 15 pump"),
        ('<pre><code class="language-sh">a\n  ```</code></pre>', "````sh\na\n  ```\n````"),
        ("<code>a</code><code>`b</code>", "`` a`b ``"),
        ("<p>2*3<p>2*3*4", "2*3\n\n2\\*3\\*4"),
        ("<blockquote><p>a<p>b<br>c</blockquote>", "> a\n>\n> b\n> c"),
        (MATH, "$a^2$"),
        (f'<span style="display:none">{MATH}</span><img aria-hidden="true" alt="a^2">', "$a^2$"),
        ('<script type="math/tex">a<b</script>', "$a\\<b$"),
        ("<math><mn>1</mn><mfrac><mn>2</mn><mn>3</mn></mfrac></math>", "1 2/3"),
        ("<m:math><m:msup><m:mn>10</m:mn><m:mn>6</m:mn></m:msup></m:math>", "10⁶"),
        (
            "<table><caption>Sizes</caption><tr><th colspan=2>A<th>B"
            "<tr><td rowspan=2>a|b<td><p>1<p>2<td>3<tr><td>4<td>5</table>",
            "Sizes\n\n| A |  | B |\n|---|---|---|\n| a\\|b | 1 2 | 3 |\n|  | 4 | 5 |",
        ),
        ("<table><tr><td>Left<td><h1>Title</h1><p>Text</table>", "Left\n\n# Title\n\nText"),
        ("<title>T</title><main>a</main></body></html><p>b", "a\n\nb"),
        ("<noscript><p>All of the thread</p></noscript>", "All of the thread"),
    ],
)
def test_markup_keeps_its_meaning(html, markdown):
    assert read_html(html).text == markdown


@pytest.mark.parametrize("page", ["{}" + PROSE, f"{{}}<main>{PROSE}</main>"])
@pytest.mark.parametrize(
    "chrome",
    [
        '<nav><a href="/">walrus</a></nav>',
        '<div class="navheader"><table><tr><th>walrus</table></div>',
        '<div class="header"><p>Next: <a rel="next" href="n.html">walrus</a></p></div>',
        '<ul id="mainMenu"><li><a href="/">walrus</a></ul>',
        '<div id="cookie-banner">walrus</div>',
        '<div class="cookies">walrus <button>Accept all</button></div>',
        "<footer>walrus</footer>",
        "<script>walrus</script><style>walrus</style><template>walrus</template><!-- walrus -->",
        "<noscript>walrus</noscript><svg><title>walrus</title></svg>",
        '<p hidden>walrus<p style="top:0; DISPLAY: none">walrus<p aria-hidden="true">walrus</p>',
    ],
)
def test_chrome_stays_out(page, chrome):
    assert read_html(page.format(chrome)).text == read_html(PROSE).text


@pytest.mark.parametrize(
    "content",
    [
        '<div class="sidebar"><p>A walrus is a note in DocBook.</p></div>',
        '<section id="cookie-consent"><h2>Cookie consent</h2>walrus</section>',
        '<div class="section" id="navigation"><a href="a">walrus</a></div>',
        '<div class="cookie recipe">walrus</div>',
        '<div role="tabpanel" hidden>walrus</div>',
        '<div class="hidden md:block">walrus</div>',
        "<article><header>walrus</header></article>",
        "<blockquote>Words<footer>walrus</footer></blockquote>",
        '<main><aside><a href="/w">walrus</a></aside></main>',
        "<main>Text</main><aside>A walrus beside it</aside>",
        f'<div class="has-sidebar footer-fixed"><h1>walrus</h1>{PROSE}</div>',
        f'<div aria-hidden="true"><main>walrus{PROSE}{PROSE}</main></div>',
    ],
)
def test_content_that_looks_like_chrome_stays_in(content):
    assert "walrus" in read_html(content + PROSE).text


def test_the_title_and_the_words_that_were_left_out():
    found = read_html(f"<h1>A <i>big</i> pump</h1>{PROSE}<footer>walrus</footer><script>seal")
    assert found.title == "A big pump"
    assert "walrus" in found.whole.split() and "seal" not in found.whole


def test_text_that_looks_like_markdown_stays_text_and_can_be_quoted():
    said = "# Call a[i](x) or b[[1]] in <div> <!-- once"
    text = read_html(f"<p>{said.replace('<', '&lt;')}</p>").text
    note = Note(text)
    assert (note.outline.headings, note.outline.literal) == ([], [])
    assert find_links(note) == [] and "\\<div>" in text
    assert has_quotation(text, said)


def test_a_stray_nul_does_not_make_a_page_binary():
    assert extract(Raw("a.html", "a.html", b"<p>The value '\0' ends it")).text.endswith("ends it")


def test_tags_that_are_never_closed_lose_nothing():
    text = read_html("".join(f"<div><font>line {n}" for n in range(1000)) + "<h2>End</h2>").text
    assert [line for line in text.split("\n") if line] == [
        *(f"line {n}" for n in range(1000)),
        "## End",
    ]


@pytest.mark.parametrize(
    "html",
    [
        "<blockquote>" * 2 * limits.HTML_DEPTH,
        "<div>" * 2 * limits.HTML_OPEN_TAGS,
        "<blockquote>" * 100 + "<pre>" + "a\n" * 2_000_000,
    ],
    ids=["deep", "open", "indented"],
)
def test_hostile_nesting_is_refused(html):
    with pytest.raises(LimitExceeded):
        read_html(html)


@pytest.mark.parametrize("tag", ["<ul><li>", "<table><tr><td>", "<sup><s>", "<math><mrow>"])
def test_the_deepest_page_that_is_allowed_is_read(tag):
    assert "walrus" in read_html(tag * (limits.HTML_DEPTH // tag.count("<") - 1) + "walrus").text


def test_huge_spans_do_not_make_a_huge_table():
    text = read_html("<table>" + "<tr><td colspan=99999 rowspan=0>a<td>b" * 100).text
    assert text.count("| a | b |") == 100


def test_what_only_screen_readers_skip_and_notes_at_the_foot_stay():
    text = read_html(
        '<h1>Pump</h1><p>Rated <span aria-hidden="true">4.5</span> stars'
        '<i aria-hidden="true">star_half</i> by all of those who have bought one.</p>'
        '<div class="footer-notes">Prices exclude VAT</div>'
    ).text
    assert "Rated 4.5 stars by" in text and "exclude VAT" in text
