"""`lorewell` without its imports' cost, which would otherwise be most of the suite's time.

As a program, this takes `lorewell`'s arguments, or Python's `-c CODE`. It hands its streams, folder
and environment to a template process, which forks a real one to run the command, and passes on
signals and the status.
"""

import marshal
import os
import resource
import signal
import socket
import sys

VARIABLE = "WARM_START_SOCKET"
# None of these may read the environment or start a thread when it is imported.
PRELOADED = """
    lorewell.cli.main lorewell.store.writer lorewell.jobs.engine lorewell.mcp.server
    lorewell.web.app lorewell.store.git_tools anyio._backends._asyncio filelock
    numpy pydantic_ai.models.openai pyromark tomlkit uvicorn yaml openai.resources.chat
    lorewell.workspace.jobs lorewell.peers.sync lorewell.capture.ingestion
    lorewell.facts.learner lorewell.upkeep.lint lorewell.index.matrix rich.progress
    lorewell.hooks.fallback lorewell.index.refresh lorewell.wiki.ledgers lorewell.wiki.status
"""


def launch():
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as template:
        template.connect(os.environ[VARIABLE])
        file_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
        request = marshal.dumps((sys.argv[1:], os.getcwd(), dict(os.environ), file_limit))
        socket.send_fds(template, [request], [0, 1, 2])
        child = int(template.recv(32))
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, frame: os.kill(child, number))
        os._exit(int(template.recv(32) or 1))


def serve(descriptor):
    """Be the template, until standard input closes."""
    import gc
    import importlib
    import select

    gc.disable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.socket(fileno=descriptor)
    while listener in select.select([listener, 0], [], [])[0]:
        for module in PRELOADED.split():
            importlib.import_module(module)
        gc.freeze()
        with listener.accept()[0] as launcher:
            if not os.fork():
                listener.close()
                gc.enable()
                _become_the_command(launcher)


def _become_the_command(launcher):
    import atexit
    import threading
    import traceback

    from lorewell.__main__ import main

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    request, streams, *_ = socket.recv_fds(launcher, 1 << 17, 3)
    sys.argv[1:], folder, environment, file_limit = marshal.loads(request)
    resource.setrlimit(resource.RLIMIT_FSIZE, file_limit)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    launcher.send(b"%d" % os.getpid())
    threading.Thread(target=lambda: launcher.recv(1) or os._exit(9), daemon=True).start()
    try:
        if sys.argv[1:2] == ["-c"]:
            sys.argv[:], code = sys.argv[1:2] + sys.argv[3:], sys.argv[2]
            exec(code, {"__name__": "__main__"})
            sys.exit()
        main()
    except SystemExit as exit:
        status = exit.code or 0
    except BaseException:  # noqa: BLE001
        traceback.print_exc()
        status = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    launcher.send(b"%d" % status)
    os._exit(status)


if __name__ == "__main__":
    launch()
