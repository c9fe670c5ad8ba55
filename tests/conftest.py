"""Tiny models, built once for the whole run."""

import pytest


def pytest_report_header():
    import onnxruntime

    return f"onnxruntime {onnxruntime.__version__}: {', '.join(onnxruntime.get_available_providers())}"


@pytest.fixture(scope="session")
def tiny_sources(tmp_path_factory):
    import tiny
    from qss_export import Sources
    from qss_runtime.text import OPENINGS

    root = tmp_path_factory.mktemp("checkpoints")
    tiny.save("bart", root / "generator", {"openings": OPENINGS})
    tiny.save("bart", root / "questioner", {"openings": {"question": OPENINGS["question"]}})
    others = {"locator": "longformer", "ranker": "bert", "entailment": "roberta"}
    for role, kind in others.items():
        tiny.save(kind, root / role)
    return Sources(**{role: root / role for role in ("generator", "questioner", *others)})


@pytest.fixture(scope="session")
def tiny_folders(tiny_sources, tmp_path_factory):
    """A model folder for each precision."""
    from qss_export import export

    root = tmp_path_factory.mktemp("models")
    folders = {precision: root / precision for precision in ("int8", "float16", "float32")}
    for precision, folder in folders.items():
        export(folder, tiny_sources, precision, name="tiny")
    return folders


@pytest.fixture(scope="session")
def tiny_model(tiny_folders):
    """A folder for `--model`."""
    return tiny_folders["int8"]
