import io
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from reportlab.pdfgen.canvas import Canvas
from support import file_of, ids, posix_only, put, refused, run_json, snapshot, text_of

import lorewell
from lorewell import limits
from lorewell.daemon.url_watch import refetch
from lorewell.notes.note import Note
from lorewell.notes.secrets import redact
from lorewell.sources import url_fetch

ARTICLE = (
    "The pump lifts four litres of rain water a minute into the drip line of the greenhouse. " * 4
)
HTML = f"""<html><head><title>Pump guide</title></head><body><nav><a href="/">Cookie menu</a></nav>
<article><h1>Pump guide</h1><p>{ARTICLE}</p><p>Crème brûlée is no part of it at all.</p></article>
<footer>Cookie notice</footer><script>alert(1)</script></body></html>"""
KEY = "ghp_" + "a1B2" * 9


def pdf(*pages):
    data = io.BytesIO()
    canvas = Canvas(data)
    for page in pages:
        for number, line in enumerate(page.split("\n")):
            canvas.drawString(50, 700 - 15 * number, line)
        canvas.showPage()
    canvas.save()
    return data.getvalue()


def save(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def kinds(base, *wanted):
    return [(f.kind, f.page) for f in base.lint() if f.kind in wanted]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.md", "---\ntitle: Mine\n---\n# Walrus", "---\ntitle: Mine\n---\n# Walrus"),
        ("a.txt", "crème walrus\r\nsecond".encode("utf-16"), "crème walrus\nsecond"),
        ("a.rst", "Walrus\n======", "Walrus\n======"),
        ("a.json", '{"walrus":1.10}', '{\n  "walrus": 1.10\n}'),
        (
            "a.csv",
            'name;n\r\n\r\n"wal;rus walrus";1,5\r\n',
            "| name | n |\n|---|---|\n| wal;rus walrus | 1,5 |",
        ),
        ("a.pdf", pdf("one", "walrus"), "<!-- page 1 -->\n\none\n\n<!-- page 2 -->\n\nwalrus"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 7 else "",
)
def test_each_format_becomes_a_source_and_a_stub(either, name, content, expected):
    result = either.ingest(save(name, content))
    assert either.read("sources/a").body == expected + "\n"
    assert Path(result.path).with_name("a").joinpath(name).read_bytes() == Path(name).read_bytes()
    assert result.source in ids(either.search("walrus"))
    assert [link.id for link in either.links(result.id).out] == [result.source]
    assert {finding.kind for finding in either.lint()} == {"orphan"}
    for change in (
        lambda: either.append(result.source, "x"),
        lambda: either.move(result.source, "x"),
    ):
        with refused("immutable_source"):
            change()


def test_html_gives_its_main_content(base):
    page = base.read(base.ingest(save("g.html", HTML.encode("cp1252"))).source)
    assert (page.title, "Crème" in page.body, "Cookie" in page.body) == ("Pump guide", True, False)


def test_an_office_file(base):
    openpyxl = pytest.importorskip("openpyxl", reason="needs the office extra")
    book = openpyxl.Workbook()
    book.active.append(["animal", "walrus"])
    book.save("zoo.xlsx")
    assert "| animal | walrus |" in base.read(base.ingest("zoo.xlsx").source).body


def test_namesakes_are_both_kept_and_the_same_bytes_once(base):
    base.write("notes", "a page that was here first")
    first, second = (base.ingest(save(f"{d}/notes.md", f"text {d}")) for d in "ab")
    assert (first.source, second.source) == ("sources/notes-2", "sources/notes-3")
    again = base.ingest(save("c/copy.md", "text a"))
    assert (again.source, again.op, "already" in again.notes[0]) == (first.source, None, True)


def test_failures_name_their_cause_and_store_nothing(base):
    before = snapshot(base.path)
    for target, code in [
        ("missing.pdf", "not_found"),
        (save("scan.pdf", pdf("", "")), "no_text"),
        (save("torn.pdf", b"%PDF-1.4 and no more"), "unreadable"),
        (save("photo.png", b"\x89PNG\0"), "no_text"),
        (save("empty.txt", " \n"), "no_text"),
        (save("keys.txt", f"line\n{KEY}"), "secret"),
    ]:
        with refused(code) as caught:
            base.ingest(target)
        assert KEY not in str(caught.value)
    assert snapshot(base.path) == before
    assert base.read(base.ingest("photo.png", text="A walrus.").source).body == "A walrus.\n"
    assert base.ingest("keys.txt", allow_secrets=True).op


def test_a_folder_is_one_run_and_a_bad_file_does_not_stop_it(vault):
    put(vault, "note", "mine")
    save(Path(vault.path, "papers/good.pdf"), pdf("walrus"))
    save(Path(vault.path, "papers/bad.pdf"), b"junk")
    before = snapshot(vault.path)
    result = vault.ingest(vault.path)
    assert ([r.source for r in result.ingested], len(result.failed)) == (
        ["lorewell/sources/good"],
        1,
    )
    assert len(list(Path(vault.path).rglob("good.pdf"))) == 1
    vault.write("summary", "See [[sources/good]].", run=result.run)
    vault.undo(result.run)
    assert snapshot(vault.path) == before


def test_pending_until_somebody_writes_it_up(base):
    for name in "abc":
        base.ingest(text=f"text {name}", alias=name)
    base.write("a", "My summary of [[sources/a]].")
    base.write("other", "---\nsources: [b]\n---\nmore")
    assert ids(base.sources(pending=True)) == ["sources/c"]


def test_a_reingest_keeps_work_and_names_the_claims_that_lost_their_quotation(base):
    first = base.ingest(save("spec.txt", "Tokens last 15 minutes. Keys rotate weekly."))
    base.edit("spec", old="sources:", new="tags: [mine]\nsources:")
    quotes = ["last 15 minutes", "Keys rotate weekly", "was never there"]
    base.write("auth", "".join(f'[^{n}]: [[sources/spec]] "{q}"\n' for n, q in enumerate(quotes)))
    base.write("unrelated", "text")
    save("spec.txt", "Tokens last 30 minutes. Keys rotate weekly.")
    with refused("source_exists"):
        base.ingest("spec.txt")
    result = base.ingest("spec.txt", force=True)
    assert result.stale == ["auth", "spec"]
    assert [(c["id"], c["quote"]) for c in result.unsupported] == [("auth", "last 15 minutes")]
    assert base.read("spec").meta["tags"] == ["mine"]
    assert "15 minutes" in base.read("sources/spec", as_of=first.op).body
    assert base.read("auth").flags == base.search("never")[0].flags == ("stale", "unsupported")
    assert kinds(base, "stale") == [("stale", "auth"), ("stale", "spec")]
    base.undo(result.op)
    assert not kinds(base, "stale", "source_changed")


def test_an_untouched_stub_is_not_marked_stale(either):
    either.ingest(text="one", alias="a")
    assert either.ingest(text="two", alias="a", force=True).stale == []


def test_deleting_a_source_flags_its_dependants(base):
    base.ingest(save("a.txt", "text"))
    assert base.delete("sources/a").stale == ["a"]
    assert os.listdir(Path(base.path, "sources")) == []
    assert "was deleted" in text_of(base, "a")


def test_lint_reports_a_changed_hash_but_not_other_line_ends(base):
    file = Path(base.ingest(save("a.txt", "one\ntwo")).path)
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert not kinds(base, "source_changed")
    file.write_bytes(file.read_bytes().replace(b"two", b"2"))
    file.with_name("a").joinpath("a.txt").write_text("other")
    assert len(kinds(base, "source_changed")) == 2


@pytest.mark.parametrize(
    ("quote", "page"),
    [
        ("the pump's well-known   filter", 2),
        ("“exceptional” care", 2),
        ("every 15 days … with", 2),
        ("An introduction", 1),
        ("5 days", None),
        ("every 30 days with exceptional care", None),
    ],
)
def test_quotations_are_checked_on_every_write(base, quote, page):
    second = 'Rinse the pump\'s well-\nknown filter every 15 days with "excep-\ntional" care.'
    base.ingest(save("m.pdf", pdf("An introduction.", second)))
    change = base.write("p", f'---\nsources: []\n---\nClaim.[^1]\n\n[^1]: [[sources/m]] "{quote}"')
    (check,) = change.citations
    assert (check.supported, bool(change.warnings)) == (bool(page), not page)
    if page or "30" in quote:
        assert check.page == (page or 2)
    if "30" in quote:
        assert "every 15 days" in change.warnings[0]
    result = base.verify("p", "m")
    assert (result.verified, base.read("p").meta.keys() >= {"verified"}) == (
        ["p"] * bool(page),
        bool(page),
    )
    assert bool(kinds(base, "unsupported_claim")) == (not page)


@pytest.mark.parametrize(
    ("text", "is_secret"),
    [
        (KEY, True),
        ("AKIA" + "Q7" * 8, True),
        ("postgres://app:" + "s3cr3tpw" + "@db/x", True),
        ('"password": "' + "hunter22x" + '"', True),
        ("-----BEGIN RSA PRIVATE KEY-----\n" + "MIIE" * 20, True),
        ("password: required, token = os.environ.token2, api_key: YOUR_KEY_123", False),
        ("The token is 256-bit. Send `Authorization: Bearer <token>`.", False),
    ],
    ids=range(7),
)
def test_a_page_with_a_secret_is_refused(vault, text, is_secret):
    if is_secret:
        with refused("secret"):
            vault.append("p", text)
        assert not file_of(vault, "p").exists()
    vault.write("p", text, allow_secrets=is_secret)
    assert vault.append("p", "What is stored already blocks nothing.").op


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status = {"/gone": 404, "/hop": 302}.get(self.path, 200)
        self.send_response(status)
        self.send_header("Location", f"http://inner.test:{self.server.server_port}/secret")
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        if self.path == "/slow":
            self.wfile.flush()
            self.server.done.wait()
        else:
            self.wfile.write(HTML.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(monkeypatch):
    """A server on loopback. The fake resolver takes every .test name there."""
    monkeypatch.setenv("no_proxy", "*")
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *a, **k: resolve("127.0.0.1", *a, **k))
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.asked, server.done = [], threading.Event()
        server.url = f"http://outer.test:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.done.set()
        server.shutdown()


def test_fetching(base, site, monkeypatch):
    assert base.ingest(f"{site.url}/docs/crème").source == "sources/crème"
    with refused("fetch_failed") as caught:
        base.ingest(f"{site.url}/gone")
    assert "404" in caught.value.message
    monkeypatch.setattr(limits, "FETCH_BYTES", 100)
    with refused("limit_exceeded"):
        base.ingest(f"{site.url}/big")
    monkeypatch.setattr(limits, "FETCH_SECONDS", 0.2)
    with refused("fetch_failed"):
        base.ingest(f"{site.url}/slow")


def test_an_agent_fetches_nothing_private_even_after_a_redirect(base, site, workspace, monkeypatch):
    agent = lorewell.Workspace(as_agent=True).open("notes")
    with refused("private_address"):
        agent.ingest(site.url)
    assert site.asked == []
    verdicts = iter([True, False])  # the first host passes for a public one
    with monkeypatch.context() as patch, refused("private_address"):
        patch.setattr(url_fetch, "is_public", lambda address: next(verdicts))
        agent.ingest(f"{site.url}/hop")
    assert site.asked == ["/hop"]
    workspace.configure("ingest.allow_private", "true")
    assert agent.ingest(f"{site.url}/hop").op


def test_which_addresses_are_private():
    private = [
        "127.0.0.1",
        "10.1.2.3",
        "100.64.0.1",
        "::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "fe80::1%lo",
    ]
    assert not any(map(url_fetch.is_public, private))


@posix_only
def test_an_agent_reads_only_allowed_folders(base, workspace, tmp_path):
    agent = lorewell.Workspace(as_agent=True).open("notes")
    outside = save(tmp_path / "elsewhere" / "a.txt", "outside")
    os.symlink(outside, "door.txt")
    for target in (
        outside,
        outside.parent,
        "door.txt",
        save(".env", "x"),
        "../elsewhere/absent.txt",
    ):
        with refused("outside_allowed_folders"):
            agent.ingest(target)
    assert agent.ingest(save("docs/a.txt", "inside")).op
    workspace.configure("ingest.folders", str(outside.parent))
    assert agent.ingest(outside).op


def test_the_commands(base):
    first = run_json("ingest", "notes", save("a.txt", "one"), "--as", "spec")
    assert (first["id"], first["source"], first["stale"]) == ("spec", "sources/spec", [])
    run_json("ingest", "notes", "--title", "Pasted", stdin="two")
    assert len(run_json("sources", "notes", "--pending")["sources"]) == 2
    assert {"kind", "page", "target"} <= run_json("lint", "notes", status=1)["findings"][0].keys()


def test_a_quotation_is_whole_words_and_numbers(base):
    base.ingest(
        alias="s",
        text=(
            "It is unsafe here. The limit is 15,000 at -5 degrees, rate 1.5 on 10² m "
            "for 2*3 items. "
            "Keys last 15 minutes, unless **re**-entrant; see [[Page|the guide]] "
            "or [this](a_(b).md) now. "
            "We can't go. Steps 1, 2 and 3."
        ),
    )
    false = [
        "safe here",
        "limit is 15",
        "5 degrees",
        "rate 1",
        "102 m",
        "on 10",
        "23 items",
        "We can",
    ]
    true = [
        "last 15 minutes.",
        "unless re-entrant",
        "see the guide or this now",
        "-5 degrees",
        "Steps 1",
    ]
    true += ['unsafe here" and "Keys last', 'Keys last"; [[sources/s]] "We can’t go']
    page = "".join(f'[^{n}]: [[sources/s]] "{quote}"\n' for n, quote in enumerate(false + true))
    checks = base.write("p", page).citations
    assert [check.quote for check in checks if not check.supported] == false
    assert "isn't checked" in base.write("q", '[^1]: [[s]] "bogus"').warnings[-1]


def test_secrets_in_common_forms_are_redacted_whole_and_prose_is_not():
    value = "Tr0ub4" + "dor33"
    for form in [
        *("**Password:** {}", "password: `{}`", "password    = {}", "mysql --password {}"),
        *("redis://:{}@h", "SECRET_KEY_BASE={}", "Password: ${}", "password = '{}(3)x'"),
        *("password: a,{}", "bearer {0}{0}", "aws_secret_access_key = /{}"),
    ]:
        assert value not in redact(form.format(value)), form
    for prose in [
        *(
            "The token is base64-encoded.",
            "The password is SHA256-hashed.",
            "secret: my-tls-cert-2024",
        ),
        *("sk-learn-pipeline-with-custom-transformers-guide", "token = sha256(data)"),
        *("token_expires: 2026-05-11T10:00", "postgres://user:password@host"),
    ]:
        assert redact(prose) == prose


def test_a_secret_reaches_neither_an_original_nor_a_name(base):
    base.ingest(save("page.html", HTML.replace("alert(1)", KEY)))
    base.ingest(save("k.txt", KEY), text="A harmless summary.")
    for attempt in (lambda: base.ingest(text="x", title=KEY), lambda: base.observe(KEY, "x")):
        with refused("secret") as caught:
            attempt()
        assert KEY[4:].lower() not in str(caught.value).lower()
    assert not any(KEY.encode() in data for data in snapshot(base.path).values() if data)


@pytest.mark.parametrize(
    ("name", "content", "kept"),
    [
        (
            "users.json",
            '[{"role":"user","content":"bio"},{"role":"admin","content":"vital"}]',
            "vital",
        ),
        ("twice.json", '{"a":"first","a":"\\u6c34"}', '"first",\n  "a": "水"'),
        ("torn.csv", 'a,b\n"x,1\ny,2', '"x,1\ny,2'),
        ("odd.json", '[{"role":"assistant","content":"x","tool_calls":[{"function":"f"}]}]', "x"),
    ],
)
def test_odd_data_loses_nothing(base, name, content, kept):
    assert kept in base.read(base.ingest(save(name, content)).source).body


@posix_only
def test_origins_that_differ_in_case_are_two_sources(base):
    made = [base.ingest(save(name, name)).source for name in ("Readme.txt", "README.txt")]
    assert made == ["sources/readme", "sources/readme-2"]


def test_watch_does_not_follow_a_name_that_has_come_to_lead_inside(base, site):
    base.ingest(f"{site.url}/docs")
    asked = len(site.asked)
    assert refetch(base, "watch", allow_private=False).failed and len(site.asked) == asked
    assert not refetch(base, "watch", allow_private=True).failed


def test_a_pdfs_lines_are_not_taken_for_markup(base):
    page = "# install the pump\nTotals\n=====\n```\n<!-- unclosed\n#42 stays"
    source = base.ingest(save("guide.pdf", pdf(page, "The valve leaks."))).source
    note = Note(base.read(source).body)
    assert note.outline.headings == []
    assert [note.text[start:end] for start, end in note.outline.literal] == [
        "<!-- page 1 -->",
        "<!-- page 2 -->",
    ]
    assert "\n#42 stays" in note.text
    base.write("p", f'Claim.[^1]\n\n[^1]: [[{source}]] "# install the pump Totals"')
    assert "unsupported_claim" not in [finding.kind for finding in base.lint()]
