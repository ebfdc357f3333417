"""The exported site, opened from a file."""

from pathlib import Path

from browser import HOSTILE, PIXEL, expect_inert, expect_title, open_focused_node
from playwright.sync_api import expect
from support import put, run_json


def test_the_site_works_from_one_file(base, page):
    base.ingest(text="# Manual\n\nNever run dry. The serial is zx-private.", alias="manual")
    cited = '[^1]: [[sources/manual]] "Never run dry"'
    base.write("pump", f"# Pump\n\nKeep it wet.[^1] ![[pixel.png]]\n\n{cited}\n")
    put(base, "ดูแล/ปุ๋ย", "# ปุ๋ย\n\nใส่ปุ๋ยมะเขือเทศ after the [[pump]].\n\n> [!tip]\n> Weekly.\n")
    put(base, "trap", HOSTILE).with_name("pixel.png").write_bytes(PIXEL)
    file = Path(run_json("html", "notes")["path"])
    assert list(Path.cwd().glob("notes-site/*")) == [file] == [file.with_name("index.html")]
    assert "zx-private" not in file.read_text(encoding="utf-8")

    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(f"{file.as_uri()}#/page/pump")
    expect(page.locator(".prose img")).to_have_js_property("naturalWidth", 1)
    expect_inert(page, ".backlinks a")
    page.locator(".chip").click()
    expect(page.locator(".prose")).to_contain_text("not part of this site")
    page.keyboard.press("/")
    page.keyboard.type("มะเขือ")
    page.keyboard.press("Enter")
    expect_title(page, "ปุ๋ย")
    expect(page.locator(".callout.good")).to_contain_text("Weekly.")
    page.locator(".wikilink").click()
    expect_title(page, "Pump")
    page.locator("article").get_by_role("link", name="Graph").click()
    open_focused_node(page)
    expect_title(page, "Pump")
    page.goto(f"{file.as_uri()}#/page/trap")
    expect_inert(page, ".prose p")
    assert {url.partition("#")[0] for url in fetched if url[:5] != "data:"} == {file.as_uri()}


def test_comments_and_the_originals_of_sources_stay_private(base):
    base.ingest_bytes("scan.png", PIXEL, text="A scan.")
    (original,) = Path(base.path, "sources").rglob("*.png")
    link = original.relative_to(base.path).as_posix()
    put(base, "plan", f"Open <!-- zx-private --> and %%zx-private%% ![](../{link})\n")
    put(base, "titled", "# Plan %%zx-private%%\n\n[[plan|A %%zx-private%% label]]\n")
    put(base, "open", "# Plan %%zx-private\nzx-private%%\n")
    put(base, "cited", 'So.[^1]\n\n%%\n\n[^1]: [[sources/scan]] "zx-private"\n\n%%\n')
    put(base, "late", "%%zx-private%%\n# Not its title\n")
    made = run_json("html", "notes")
    assert b"Not its title" in Path(made["path"]).read_bytes()
    assert (made["images"], b"zx-private" in Path(made["path"]).read_bytes()) == (0, False)


def test_where_it_goes_and_what_is_left_out(vault):
    put(vault, "big", "![[big.png]]\n").with_name("big.png").write_bytes(bytes(3 * 1024 * 1024))
    made = run_json("html", vault.path, "out/site.html")
    assert (Path(made["path"]), made["pages"]) == (Path.cwd() / "out/site.html", 1)
    assert (made["images"], made["notes"][0].split()[0]) == (0, "big.png")
    assert run_json("html", vault.path, "out/site.html/below", status=1)["error"]["hint"]
