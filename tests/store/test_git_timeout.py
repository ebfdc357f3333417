import socket

import psutil
from support import posix_only

from lorewell.base.opened import wiki_of
from lorewell.store.git_tools import run_git


@posix_only
def test_git_that_runs_out_of_time_takes_its_helper_with_it(base):
    store = wiki_of(base).store
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/team.git"
        direct = {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
        done = run_git(
            store.git_dir, store.root, ["ls-remote", url], capture=True, env=direct, seconds=1
        )
        assert (done.returncode, done.stderr) == (1, "no answer in 1 seconds")
        left = [p for p in psutil.process_iter(["cmdline"]) if url in (p.info["cmdline"] or ())]
        psutil.wait_procs(left, timeout=10)
        assert not [p for p in left if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]
