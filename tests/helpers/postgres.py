"""A throwaway PostgreSQL with pgvector, on loopback and with a password.

The fixture `postgres` gives an empty database. Its server is started once for all the tests.
"""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psutil
import pytest
from servers import program

PASSWORD = "pw-7c1e-never-shown"
_NOBODY = 65534
_FOR_TESTS = {"fsync": "off", "shared_buffers": "32MB", "autovacuum": "off"}


class Server:
    """A cluster in a temporary folder. It keeps its port and its data across a restart."""

    def __init__(self, **settings):
        self._program = Path(program("postgres")).resolve()
        self._folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        self._process = None
        self._names = (f"base_{number}" for number in count())
        self._prefix, self._user = self._unprivileged()
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self._settings = settings | {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
        }

    def __enter__(self):
        (self._folder / "password").write_text(PASSWORD)
        (self._folder / "password").chmod(0o644)
        options = ["--no-sync", "--no-locale", "--encoding=UTF8", "--auth=scram-sha-256"]
        options += ["--username=lorewell", "--pwfile=password", "data"]
        try:
            assert self._run("initdb", options).wait() == 0, self.log
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder, ignore_errors=True)

    @property
    def log(self):
        return (self._folder / "log").read_text(errors="replace")

    def url(self, database="postgres"):
        return f"postgresql://lorewell:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def start(self):
        """Start it unless it runs, and wait until it answers."""
        import psycopg

        if self._process:
            return
        options = [f"--{name}={value}" for name, value in self._settings.items()]
        self._process = self._run("postgres", ["-D", "data", *options])
        while True:
            try:
                psycopg.connect(self.url()).close()
                return
            except psycopg.OperationalError:
                assert self._process.poll() is None, self.log
                time.sleep(0.02)

    def stop(self):
        """Shut it down, which ends every connection."""
        if self._process:
            self._process.send_signal(signal.SIGINT)
            self._process.wait()
        self._process = None

    @contextmanager
    def frozen(self):
        """Meanwhile it accepts connections and answers nothing, as a hung server does."""
        main = psutil.Process(self._process.pid)
        main.suspend()
        children = main.children()
        _signal_each(children, signal.SIGSTOP)
        try:
            yield
        finally:
            _signal_each([*children, main], signal.SIGCONT)

    def new_database(self):
        name = next(self._names)
        Database(self, "postgres").execute(f"CREATE DATABASE {name}")
        return Database(self, name)

    def _unprivileged(self):
        """How to run its programs, which refuse root: a command's prefix, and Popen's options."""
        if os.geteuid() != 0:
            return [], {}
        folders = [*self._program.parents, *self._folder.parents]
        if all(folder.stat().st_mode & 0o001 for folder in folders):
            os.chown(self._folder, _NOBODY, _NOBODY)
            return [], {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
        # In a user namespace it has another id, and can still enter root's private folders.
        return ["unshare", f"--map-user={_NOBODY}", f"--map-group={_NOBODY}"], {}

    def _run(self, name, options):
        command = [*self._prefix, self._program.with_name(name), *options]
        with open(self._folder / "log", "ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            environment = {"PATH": os.environ["PATH"], "LC_ALL": "C"}
            return subprocess.Popen(
                command, cwd=self._folder, env=environment, **streams, **self._user
            )


class Database:
    """One database. Its `server` can be stopped, started and frozen."""

    def __init__(self, server, name):
        self.server, self.name, self.url = server, name, server.url(name)

    def execute(self, statement, values=None):
        """Run a statement as the superuser, and return its rows if it has any."""
        import psycopg

        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement, values)
            return cursor.fetchall() if cursor.description else None


def _signal_each(processes, number):
    for process in processes:
        try:
            process.send_signal(number)
        except psutil.NoSuchProcess:
            continue


@pytest.fixture(scope="session")
def postgres_server():
    with Server(**_FOR_TESTS) as server:
        query = "SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"
        if not Database(server, "postgres").execute(query):
            pytest.skip("This PostgreSQL has no pgvector; run scripts/install-servers")
        yield server


@pytest.fixture
def postgres(postgres_server):
    """An empty database, in which pgvector is available but not yet created."""
    postgres_server.start()  # the test before may have left it stopped
    return postgres_server.new_database()
