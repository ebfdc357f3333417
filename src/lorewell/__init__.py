"""Long-term knowledge that agents and people share: markdown, signed history, fast search."""

import os
import sys

__version__ = "0.1.0"

# ONNX Runtime reads this when it is imported. Its own switch, called later, comes too late.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> object:
    """Load a name from `__init__.pyi`. Even reading that waits, since every hook starts here."""
    from lazy_loader import attach_stub

    load, _, names = attach_stub(__name__, __file__)
    globals().update(__getattr__=load, __all__=names)
    return names if name == "__all__" else load(name)


def __dir__() -> list[str]:
    return sorted({*globals(), *sys.modules[__name__].__all__})
