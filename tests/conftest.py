import gc
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from app_user import abroad, on_a_phone, visit  # noqa: F401
from browser import browser, page  # noqa: F401
from embedding_server import service  # noqa: F401
from hypothesis import HealthCheck, settings
from job_samples import pending  # noqa: F401
from machines import machines, small_is_large  # noqa: F401
from model_cache import real_models  # noqa: F401
from postgres import postgres, postgres_server  # noqa: F401
from support import LOREWELL, WARM, WARM_START, git
from team import pair, team  # noqa: F401

import lorewell
from lorewell import clock
from lorewell.daemon.control import Daemon

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
SLOW_FIXTURES = {"browser", "postgres_server", "real_models"}


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that would be skipped.")


def pytest_configure(config):
    # A shell's background job ignores Ctrl-C, and so would every process that a test interrupts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if WARM != LOREWELL and not hasattr(config, "workerinput"):  # the workers share one
        stack = ExitStack()
        config.add_cleanup(stack.close)
        stack.enter_context(template_process())


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keeps the garbage collector from walking, again and again, all that the tests import."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Leaves out the slow tests, unless the run is thorough or says which tests it wants."""
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    has_paths = config.args_source != config.ArgsSource.TESTPATHS
    if not (has_paths or config.option.keyword or os.environ.get("THOROUGH")):
        config.option.markexpr = config.option.markexpr or "not slow"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"Not allowed here. {report.longrepr[2]}"
    return report


@contextmanager
def template_process():
    import warm_start

    with (
        TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as door,
    ):
        os.environ[warm_start.VARIABLE] = f"{folder}/socket"
        door.bind(f"{folder}/socket")
        door.listen()
        command = [sys.executable, "-c", f"import warm_start; warm_start.serve({door.fileno()})"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "pass_fds": [door.fileno()]}
        with subprocess.Popen(command, cwd=WARM_START.parent, **pipes):
            door.close()
            yield


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """Every test has its own home and working folder, and none of the developer's settings."""
    for name in [name for name in os.environ if name.startswith(("LOREWELL_", "GIT_"))]:
        monkeypatch.delenv(name)
    for folder in ("home", "work"):
        (tmp_path / folder).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "home"))
    monkeypatch.setenv("LOREWELL_HOME", str(tmp_path / "lorewell"))
    monkeypatch.setenv("LOREWELL_JUDGE", "none")  # `real_models` turns it on
    monkeypatch.setenv("LOREWELL_HOOKS_IDLE_SECONDS", "0")  # or hooks would leave processes behind
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture
def set_day(monkeypatch):
    def set_to(day):
        moment = datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC)
        monkeypatch.setattr(clock, "now", lambda: moment)

    return set_to


@pytest.fixture
def base():
    """A native base with its own repository."""
    with lorewell.new("notes") as opened:
        yield opened


@pytest.fixture
def vault(tmp_path):
    """An empty plain folder."""
    (tmp_path / "vault").mkdir()
    with lorewell.open(tmp_path / "vault") as opened:
        yield opened


@pytest.fixture(params=["base", "vault"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def workspace():
    with lorewell.Workspace() as opened:
        yield opened


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def move_clock(monkeypatch):
    def move(**amount):
        moment = clock.now() + timedelta(**amount)
        monkeypatch.setattr(clock, "now", lambda: moment)

    return move


@pytest.fixture
def project():
    """The working folder as a git repository, with one TODO."""
    Path("a.py").write_text("x = 1  # TODO: cache this\n")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "first"]):
        git(".", *arguments)
    return Path.cwd()


@pytest.fixture
def daemon(project, workspace):
    return Daemon(workspace)
