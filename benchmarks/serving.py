"""Many clients on loopback, reading and writing at once. Counts errors and lost writes.

python benchmarks/serving.py [CLIENTS [SECONDS]]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from server_load import Sent, client, fill, lost_and_doubled, report, stored_in

import lorewell

PAGES = 500


def main(clients: int = 32, seconds: int = 60) -> int:
    done: list[Sent] = []
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"LOREWELL_HOME": home, "LOREWELL_EMBEDDER": "none"}
        with lorewell.new("load") as base:
            pages = Path(base.path, "pages")
            fill(pages, PAGES)
            base.write("start", "This records the pages above.")
        command = [sys.executable, "-m", "lorewell", "serve", "--port", "0", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=home) as server:
            try:
                url, until = json.loads(server.stdout.readline())["url"], time.monotonic() + seconds

                def work(number: int) -> None:
                    client(url, number, PAGES, lambda: time.monotonic() < until, done)

                with ThreadPoolExecutor(clients) as pool:
                    list(pool.map(work, range(clients)))
            finally:
                server.terminate()
        stored = stored_in(pages)
        subprocess.run(["git", "-C", base.path, "fsck", "--no-dangling"], check=True)
    report(done, stored)
    return int(any(sent.status >= 400 for sent in done) or any(lost_and_doubled(done, stored)))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
