"""A real nginx on loopback, with the example's configuration and only its ports changed."""

import os
import re
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from servers import program

EXAMPLE = Path(__file__).parents[2] / "examples" / "servers" / "nginx.conf"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def balanced(folder, first, second):
    """Yields the URL of a balancer for the servers on two ports."""
    nginx, port = program("nginx"), free_port()
    ports = {"8080": port, "8081": first, "8082": second}
    folder.mkdir()
    text = re.sub(r"(?<=:)808\d", lambda match: str(ports[match[0]]), EXAMPLE.read_text())
    (folder / "nginx.conf").write_text(text)
    # Root's workers would become nobody, who can't enter a temporary folder.
    directives = "daemon off;" + (" user root;" if os.geteuid() == 0 else "")
    command = [nginx, "-p", folder, "-e", "error.log", "-c", "nginx.conf", "-g", directives]
    with subprocess.Popen(command) as process:
        try:
            while not (folder / "nginx.pid").exists():  # it listens before it writes this
                assert process.poll() is None, (folder / "error.log").read_text()
                time.sleep(0.01)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
