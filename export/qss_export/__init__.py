"""Checkpoints and adapters to self-contained ONNX model folders, without PyTorch."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qss_export.folder import export
    from qss_export.sources import Sources

__all__ = ["Sources", "export"]


def __getattr__(name: str) -> object:
    """Import onnx on first use, so that a warm start and `--help` do not pay for it."""
    if name in __all__:
        return getattr(import_module("qss_export.folder"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
