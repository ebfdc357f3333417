"""`git http-backend` behind a password, and `sshd`, on loopback."""

import base64
import getpass
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

SSHD = shutil.which("sshd", path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/sbin")
needs_sshd = pytest.mark.skipif(
    not (os.name == "posix" and SSHD and shutil.which("ssh") and shutil.which("ssh-keygen")),
    reason="needs sshd, ssh and ssh-keygen",
)


@contextmanager
def serve_git(root, credentials):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if (
                self.headers.get("Authorization")
                != "Basic " + base64.b64encode(credentials).decode()
            ):
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="git"')
                self.end_headers()
                return
            path, _, query = self.path.partition("?")
            env = os.environ | {
                "GIT_PROJECT_ROOT": str(root),
                "GIT_HTTP_EXPORT_ALL": "1",
                "REMOTE_USER": "peer",
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            }
            done = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
            self.send_response(200)
            self.flush_headers()
            self.wfile.write(done.stdout)

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def serve_ssh(folder):
    """Yields the start of a URL, and the `ssh` command that knows this host and has no key.

    It lets in the keys in `folder`/authorized_keys. Each connection gets an sshd of its own, as
    under inetd, so that the port is ours from the start.
    """
    folder.mkdir()
    (folder / "authorized_keys").touch()
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / "host"], check=True)
    (folder / "sshd_config").write_text(
        f"HostKey {folder}/host\nAuthorizedKeysFile {folder}/authorized_keys\nStrictModes no\n"
        "UsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
        f"DisableForwarding yes\nPermitUserRC no\nSetEnv HOME={folder}\n"
    )
    if os.geteuid() == 0:  # as root it needs the folder that its service would have made
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)

    class Handler(BaseRequestHandler):
        def handle(self):
            command = [SSHD, "-i", "-f", folder / "sshd_config", "-E", folder / "log"]
            subprocess.run(command, stdin=self.request, stdout=self.request)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        port = server.server_address[1]
        (folder / "known_hosts").write_text(
            f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}"
        )
        (folder / "ssh_config").write_text(
            f"UserKnownHostsFile {folder}/known_hosts\nBatchMode yes\nIdentityAgent none\n"
            f"IdentityFile {folder}/user\n"
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"ssh://{getpass.getuser()}@127.0.0.1:{port}", f"ssh -F {folder}/ssh_config"
        finally:
            server.shutdown()
