"""`lorewell.__all__` names what the public methods return, and loads it only when asked."""

import inspect
import re
import subprocess
import sys

import lorewell


def test_every_result_type_is_exported():
    exported = {name: getattr(lorewell, name) for name in lorewell.__all__}
    returned = {
        name
        for owner in ("Base", "Workspace", "Jobs", "Models", "AgentFiles")
        for member, method in inspect.getmembers(exported[owner], inspect.isfunction)
        if not member.startswith("_")
        for name in re.findall(r"\b[A-Z]\w+", str(inspect.signature(method).return_annotation))
    }
    foreign = {"Any", "CompletedProcess", "Found", "None"}
    assert returned - foreign - exported.keys() == {"Completion", "Settings"}
    assert not hasattr(lorewell, "Wiki")


def test_importing_loads_no_lazy_export():
    code = "import sys, lorewell; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {getattr(lorewell, name).__module__ for name in lorewell.__all__} & {*loaded}
    assert "Base" in dir(lorewell)
