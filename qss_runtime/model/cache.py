"""The default model, built once in the user's cache."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from qss_export.catalog import BUILDS
from qss_runtime.errors import ModelError
from qss_runtime.model.manifest import MANIFEST, Precision


def default_folder(precision: Precision, *, progress: bool) -> Path:
    """Only the first call on a machine downloads anything. Concurrent first calls wait for one build."""
    root = Path(os.environ.get("QSS_CACHE") or user_cache_path("qss", appauthor=False))
    folder = root / f"default-{BUILDS[precision]}-{precision}"
    if (folder / MANIFEST).is_file():
        return folder
    from filelock import FileLock

    from qss_export import export

    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / "first-run.lock"):
            if not (folder / MANIFEST).is_file():
                export(folder, precision=precision, progress=progress)
    except OSError as error:
        raise ModelError(
            f"could not build the model in {root} ({error}); set QSS_CACHE to another folder"
        ) from error
    return folder
