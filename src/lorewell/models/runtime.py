"""Whether local models can run here. ONNX Runtime is left out where it has no wheels."""

from importlib.util import find_spec

from lorewell.models.model import ModelError, is_endpoint


def obstacle_to(name: str) -> ModelError | None:
    """Why the model of that name can't run in this installation, whether or not it is fetched."""
    if is_endpoint(name) or find_spec("onnxruntime"):
        return None
    return ModelError(
        "Local models need ONNX Runtime, which is not installed; it has no wheels for some "
        "systems, such as Alpine and Python 3.15.",
        "Install `onnxruntime` beside Lorewell if you can, or embed through a server with "
        "`lorewell models use BASE MODEL --endpoint URL`.",
        code="no_local_models",
    )
