"""The graph view in a browser, opened from a file under a strict content security policy."""

import base64
import hashlib
import itertools
import json
import math

import pytest
from graph import SCRIPT, STATIC
from playwright.sync_api import expect

CENTRE = (400, 300)
THEME = """
:root { --bg: white; --panel: white; --text: black; --muted: gray; --border: gray;
        --accent: light-dark(#0000ff, #ffff00); color-scheme: light dark }
body { margin: 0; height: 100vh }
"""
# Records the shapes and labels of the latest frame.
RECORDER = """
const canvas = CanvasRenderingContext2D.prototype;
function spy(name, record) {
  const real = canvas[name];
  canvas[name] = function (...given) { record(this, ...given); real.apply(this, given); };
}
let shape;
spy("clearRect", () => (window.drawn = { shapes: [], labels: [] }));
spy("arc", (_, x, y) => (shape = { x, y, round: true }));
spy("lineTo", (_, x, y) => (shape = { x, y, round: false }));
spy("fill", (c) => drawn.shapes.push({ ...shape, alpha: c.globalAlpha, colour: c.fillStyle }));
spy("fillText", (c, text, x, y) => drawn.labels.push([text, x, y, c.measureText(text).width]));
window.opened = [];
window.mount = (json, focus) => {
  const onOpen = (node) => opened.push(node.id);
  window.view = mountGraph(document.body, JSON.parse(json), { onOpen, focus });
};
window.painted = () => new Promise((r) => requestAnimationFrame(() => requestAnimationFrame(r)));
"""


def graph(titles, edges=(), sources=()):
    nodes = [
        {"id": f"n{number}", "title": title, "kind": "source" if title in sources else "page"}
        for number, title in enumerate(titles)
    ]
    return {"nodes": nodes, "edges": list(edges)}


SMALL = graph(
    ["Hub", "Tokens", "การรีเฟรช", "Far", "Paper", "Orphan"],
    [(0, 1), (0, 2), (0, 4), (2, 3)],
    sources=["Paper"],
)


class View:
    def __init__(self, page):
        self.page = page
        self.status = page.get_by_role("status")

    def mount(self, data=SMALL, focus=None):
        self.page.evaluate("(given) => mount(...given)", [json.dumps(data), focus])
        self.settle()

    def settle(self):
        self.page.wait_for_selector("body[data-settled=true]")

    def read(self, name):
        return self.page.evaluate(f"painted().then(() => {name})")

    def labels(self):
        return {text for text, *_ in self.read("drawn.labels")}

    def circles(self):
        """Their centres, with the best linked node's first."""
        return [(s["x"], s["y"]) for s in reversed(self.read("drawn.shapes")) if s["round"]]

    def touch(self, *steps):
        session = self.page.context.new_cdp_session(self.page)
        for kind, points in zip(["Start", "Move", "End"], [*steps, []], strict=True):
            fingers = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(points)]
            event = {"type": f"touch{kind}", "touchPoints": fingers}
            session.send("Input.dispatchTouchEvent", event)


def near(point):
    return pytest.approx(point, abs=1.5)


@pytest.fixture(scope="module")
def tab(browser, tmp_path_factory):
    script = SCRIPT + RECORDER
    style = (STATIC / "graph.css").read_text(encoding="utf-8") + THEME
    code, css = (base64.b64encode(hashlib.sha256(t.encode()).digest()) for t in (script, style))
    policy = (
        f"default-src 'none'; script-src 'sha256-{code.decode()}'; "
        f"style-src 'sha256-{css.decode()}'"
    )
    file = tmp_path_factory.mktemp("graph") / "graph.html"
    file.write_text(
        f'<!doctype html><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" '
        f'content="{policy}"><style>{style}</style><script type="module">{script}</script>',
        encoding="utf-8",
    )
    page = browser.new_page(has_touch=True, device_scale_factor=2)
    page.goto(file.as_uri())
    return page


@pytest.fixture
def view(tab):
    tab.set_viewport_size({"width": 800, "height": 600})
    tab.emulate_media(reduced_motion="reduce", color_scheme="light")
    tab.mouse.move(0, 0)
    tab.reload()
    yield View(tab)
    assert not tab.page_errors()
    assert not [message.text for message in tab.console_messages() if message.type == "error"]


def test_it_settles_with_everything_in_view_and_stops_drawing(view):
    view.page.emulate_media(reduced_motion="no-preference")
    view.mount()
    assert view.labels() == {node["title"] for node in SMALL["nodes"]}
    expect(view.status).to_have_text("6 nodes · 4 links")
    view.page.evaluate("window.drawn = null")
    assert view.read("drawn") is None


def test_sources_are_diamonds_that_can_be_left_out(view):
    view.mount()
    assert [s["colour"] for s in view.read("drawn.shapes") if not s["round"]] == ["#808080"]
    view.page.get_by_label("Include sources").uncheck()
    view.settle()
    assert "Paper" not in view.labels()
    expect(view.status).to_have_text("5 nodes · 3 links")
    view.page.get_by_label("Include sources").check()
    view.settle()
    assert "Paper" in view.labels()


def test_hovering_dims_all_but_the_neighbours_and_a_click_opens(view):
    view.mount()
    view.page.mouse.move(*view.circles()[0])
    assert view.labels() == {"Hub", "Tokens", "การรีเฟรช", "Paper"}
    assert sum(shape["alpha"] < 0.5 for shape in view.read("drawn.shapes")) == 2
    view.page.mouse.down()
    view.page.mouse.up()
    view.page.mouse.click(5, 300)
    assert view.read("opened") == ["n0"]
    assert len(view.labels()) == 6


def test_panning_zooming_around_the_cursor_and_fitting(view):
    view.mount()
    (x, y), second, *_ = fitted = view.circles()
    mouse = view.page.mouse
    mouse.move(5, 300)
    mouse.down()
    mouse.move(45, 320)
    mouse.up()
    assert view.circles()[0] == near((x + 40, y + 20))
    mouse.move(x + 40, y + 20)
    mouse.wheel(0, 300)
    mouse.move(5, 300)
    assert view.circles()[0] == near((x + 40, y + 20))
    assert math.dist(*view.circles()[:2]) < 0.9 * math.dist((x, y), second)
    view.page.get_by_label("Fit to view").click()
    assert view.circles() == fitted


def test_a_dragged_node_pulls_its_neighbours_and_stays_where_dropped(view):
    view.mount(graph(["Hub", "One", "Two"], [(0, 1), (0, 2)]))
    hub, neighbour, _ = view.circles()
    target = (hub[0] + 220, hub[1])
    view.page.mouse.move(*hub)
    view.page.mouse.down()
    view.page.mouse.move(*target, steps=3)
    assert view.circles()[0] == near(target)
    view.page.mouse.up()
    view.settle()
    assert view.circles()[0] == near(target)
    assert view.circles()[1][0] > neighbour[0] + 20
    assert view.read("opened") == []


def test_a_pinch_zooms_and_a_tap_opens(view):
    view.mount()
    before = math.dist(*view.circles()[:2])
    view.touch([(100, 300), (700, 300)], [(250, 300), (550, 300)])
    assert math.dist(*view.circles()[:2]) == pytest.approx(before / 2, rel=0.02)
    assert view.read("opened") == []
    view.page.touchscreen.tap(*view.circles()[0])
    assert view.read("opened") == ["n0"]


def test_the_keyboard_walks_pans_zooms_and_opens(view):
    view.mount()
    press = view.page.get_by_role("application").press
    press("ArrowDown")
    expect(view.status).to_have_text("Hub · page · 3 links")
    press("Shift+ArrowRight")
    assert view.circles()[0] == near((320, 300))
    before = math.dist(*view.circles()[:2])
    press("-")
    assert math.dist(*view.circles()[:2]) == pytest.approx(before / 1.5, rel=0.01)
    for key in ("Enter", "n", "Enter", "n", "Enter", "Escape", "Enter"):
        press(key)
    assert view.read("opened") == ["n0", "n1", "n2"]


def test_arrows_move_in_their_direction(view):
    view.mount(graph(["One", "Two"], [(0, 1)]), focus="n0")
    one, two = view.circles()
    towards, away = ("ArrowRight", "ArrowLeft")[:: 1 if two[0] > one[0] else -1]
    for key, title in [(away, "One"), (towards, "Two"), (away, "One")]:
        view.page.get_by_role("application").press(key)
        expect(view.status).to_contain_text(title)


def test_the_filter_highlights_and_leads_to_its_matches(view):
    view.mount()
    box = view.page.get_by_label("Filter the graph")
    box.fill("TOKEN")
    assert view.labels() == {"Tokens"}
    box.fill("nothing like it")
    expect(view.status).to_have_text("0 of 6 nodes")
    box.press("Escape")
    assert len(view.labels()) == 6
    box.fill("รีเฟรช")
    box.press("Enter")
    view.page.keyboard.press("Enter")
    assert view.read("opened") == ["n2"]


def test_the_focus_is_centred_through_a_resize_and_a_new_theme(view):
    view.mount(focus="n2")
    assert view.labels() == {"การรีเฟรช", "Hub", "Far"}
    assert view.circles()[1] == near(CENTRE)
    view.page.set_viewport_size({"width": 360, "height": 500})
    expect(view.page.locator("canvas")).to_have_attribute("width", "720")
    assert view.circles()[1] == near((180, 250))
    assert view.read("drawn.shapes.at(-1).colour") == "#0000ff"
    view.page.emulate_media(color_scheme="dark")
    view.page.wait_for_function("() => drawn.shapes.at(-1).colour === '#ffff00'")


def test_labels_in_a_crowd_do_not_overlap(view):
    titles = [f"A rather long title, the number of which is {n}" for n in range(300)]
    view.mount(graph(titles, [(n // 6, n) for n in range(1, 280)]))
    assert len(set(view.circles())) == 300
    labels = view.read("drawn.labels")
    assert len(labels) > 4
    for (_, x, y, width), (_, other_x, other_y, _) in itertools.combinations(labels, 2):
        assert abs(y - other_y) >= 14 or abs(x - other_x) >= width


def test_markup_in_a_title_stays_text(view):
    title = "</script><img src=x onerror=alert(1)>"
    view.mount(graph([title]), focus="n0")
    expect(view.status).to_contain_text(title)
    assert view.labels() == {title}
    assert view.page.locator("img").count() == 0


def test_an_empty_graph_with_an_unknown_focus_and_destroying_it(view):
    view.mount(graph([]), focus="gone")
    expect(view.status).to_have_text("Nothing to show yet")
    for key in ("ArrowUp", "+", "0", "Enter"):
        view.page.get_by_role("application").press(key)
    view.page.evaluate("view.destroy()")
    assert view.read("document.body.outerHTML") == "<body></body>"
