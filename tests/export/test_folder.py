"""Model folders: how they are written, and what happens when one is not whole."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from peft import LoraConfig, get_peft_model

import qss_export
import tiny
from qss_export import Sources, export
from qss_export.cli import main
from qss_export.verify import generator_errors
from qss_runtime import ModelError, Options, Summarizer
from qss_runtime.generate.memory import Memory
from qss_runtime.generate.wave import Decoding, Wave
from qss_runtime.model.cache import default_folder
from qss_runtime.model.encoding import encode
from qss_runtime.model.folder import Model
from qss_runtime.model.manifest import FORMAT
from qss_runtime.text import Chunk

OTHERS = ["questioner", "locator", "ranker", "entailment"]
IDS = [0, *range(300, 340), 2]


def alone(generator):
    return Sources(generator=generator, **dict.fromkeys(OTHERS))


def error_of(checkpoint, reference, folder):
    export(folder, alone(checkpoint), "float32")
    return max(
        error for _, error in generator_errors(Model(folder, "cpu", 1, False), "generator", reference, IDS)
    )


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("manifest.json", lambda path: path.unlink(), "not a model folder"),
        ("manifest.json", lambda path: path.write_text('{"format": 1, "na'), "damaged"),
        ("manifest.json", lambda path: path.write_text('{"format": 1}'), "damaged"),
        ("manifest.json", lambda path: path.write_text('{"format": 99}'), "upgrade QSS"),
        ("ranker.weights", lambda path: path.unlink(), "ranker.weights is missing"),
        ("generator.weights", lambda path: path.write_bytes(b"cut"), "has 3 bytes"),
        ("generator.weights", flip_a_byte, "checksum"),
        ("generator.step.onnx", flip_a_byte, "checksum"),
    ],
)
def test_a_folder_that_is_not_whole_gets_a_clear_error(tiny_model, tmp_path, file, damage, message):
    folder = shutil.copytree(tiny_model, tmp_path / "copy")
    damage(folder / file)
    with pytest.raises(ModelError, match=message):
        Summarizer(folder).suggest(tiny.SAMPLE)


def test_a_copied_folder_stands_alone(tiny_model, tmp_path):
    copy = shutil.copytree(tiny_model, tmp_path / "ünï côde")
    assert Summarizer(copy).suggest(tiny.SAMPLE, 2) == Summarizer(tiny_model).suggest(tiny.SAMPLE, 2)


def test_export_replaces_a_model_but_nothing_else(tiny_sources, tmp_path):
    folder = tmp_path / "model"
    export(folder, tiny_sources)
    export(folder, alone(tiny_sources.generator))
    assert not (folder / "ranker.weights").exists()
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(ModelError, match="other than a model"):
        export(folder, tiny_sources)
    assert (folder / "notes.txt").read_text() == "mine"


def test_a_killed_export_leaves_no_model_and_the_next_one_cleans_up(tiny_sources, tmp_path):
    program = f"""
import os
from pathlib import *
from qss_export import Sources, export, folder
folder.manifest.write = lambda *_: os._exit(9)
export(Path({str(tmp_path / "model")!r}), {tiny_sources!r})
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 9
    assert not (tmp_path / "model").exists()
    export(tmp_path / "model", tiny_sources)
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["model"]


def test_concurrent_first_runs_build_once(tiny_sources, tmp_path, monkeypatch):
    builds = []
    monkeypatch.setenv("QSS_CACHE", str(tmp_path))
    monkeypatch.setattr(qss_export, "export", lambda folder, **_: builds.append(export(folder, tiny_sources)))
    with ThreadPoolExecutor(4) as pool:
        folders = set(pool.map(lambda _: default_folder("int8", progress=False), range(4)))
    assert len(builds) == len(folders) == 1
    assert Summarizer(device="cpu").suggest(tiny.SAMPLE, 1).pairs


@pytest.mark.parametrize("lora", [{}, {"use_rslora": True}])
def test_a_peft_adapter_is_merged(tmp_path, lora):
    base = tiny.save("bart", tmp_path / "base")
    config = LoraConfig(r=4, lora_alpha=3, target_modules=["q_proj", "fc2"], init_lora_weights=False, **lora)
    adapted = get_peft_model(base, config).eval()
    adapted.peft_config["default"].base_model_name_or_path = str(tmp_path / "base")
    adapted.save_pretrained(tmp_path / "adapter")
    assert error_of(tmp_path / "adapter", adapted, tmp_path / "model") < 1e-4
    assert error_of(tmp_path / "base", adapted, tmp_path / "model") > 1e-2


def test_tied_scaled_sharded_bfloat16_weights_are_read(tmp_path):
    model = tiny.save("bart", tmp_path / "base", tie_word_embeddings=True, scale_embedding=True)
    (tmp_path / "base" / "model.safetensors").unlink()
    model.to(torch.bfloat16).save_pretrained(tmp_path / "base", max_shard_size="60KB")
    assert error_of(tmp_path / "base", model.float(), tmp_path / "model") < 1e-4


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda folder: edit_config(folder, model_type="t5"),
            "is a t5 model, but the generator must be bart or led",
        ),
        (lambda folder: edit_config(folder, activation_function="relu"), "only gelu"),
        (lambda folder: edit_config(folder, encoder_layers=3), "has no weight encoder.layers.2"),
        (lambda folder: (folder / "model.safetensors").unlink(), "has no model.safetensors"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "not a whole safetensors file"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "has no tokenizer.json"),
        (lambda folder: (folder / "qss.json").write_text('{"format": 2}'), "upgrade QSS"),
        (
            lambda folder: (folder / "qss.json").write_text('{"format": 1, "openings": {"x": ""}}'),
            "not a task",
        ),
    ],
)
def test_an_unusable_checkpoint_gets_a_clear_error(tiny_sources, tmp_path, damage, message):
    checkpoint = shutil.copytree(tiny_sources.generator, tmp_path / "checkpoint")
    damage(checkpoint)
    with pytest.raises(ModelError, match=message):
        export(tmp_path / "model", alone(checkpoint))
    assert not (tmp_path / "model").exists()


def test_the_command_exports_and_verifies(tiny_sources, tmp_path):
    roles = [f"--{role}={getattr(tiny_sources, role)}" for role in ["generator", *OTHERS]]
    done = CliRunner().invoke(
        main, ["-o", str(tmp_path / "model"), "--precision=float32", "--verify", *roles]
    )
    assert done.exit_code == 0, done.output
    assert done.stdout.count("relative error") == 7


def test_verifying_other_weights_fails(tiny_sources, tiny_folders, tmp_path):
    from qss_export.verify import compare

    tiny.save("bart", tmp_path / "other", init_std=0.21)
    with pytest.raises(ModelError, match="does not match"):
        list(compare(tiny_folders["float32"], replace(tiny_sources, generator=tmp_path / "other")))


WHEN_STORED = {  # a token's first states, and the likeliest next token with its log-probability
    1: ([0.429, 0.593, 2.304, -0.126], 843, -2.436),
    2: ([-1.958, -0.988, 0.484, 1.343], 946, -0.433),
}


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_folder_of_every_format_gives_what_it_gave(tmp_path, version):
    stored = Path(__file__).parent / "stored" / f"format-{version}.tar.xz"
    shutil.unpack_archive(stored, tmp_path, filter="data")
    model, (first_states, token, score) = Model(tmp_path, "cpu", 1, False), WHEN_STORED[version]
    (states,) = encode(model, "generator", [Chunk([0, 300, 301, 2], range(4))])
    assert (model.manifest.format, states[1, :4]) == (version, pytest.approx(first_states, abs=0.02))
    wave = Wave(model, "generator", Memory.of(model), [states[:2], states], lambda: None)
    decoding, zeros = Decoding(wave, [2], 1, 2), np.zeros((2, 1), np.int64)
    decoding.step(zeros, zeros, np.array([True, True]))
    tokens, scores = decoding.step(zeros + 300, zeros, np.array([False, True]))
    assert (tokens[1, 0, 0], scores[1, 0, 0]) == (token, pytest.approx(score, abs=0.1))
    summarizer = Summarizer(tmp_path)
    assert summarizer.suggest(tiny.SAMPLE, 2).pairs[0].evidence
    assert (
        summarizer.ask(tiny.SAMPLE, "Why was the roof postponed?", options=Options(raw=True)).pairs[0].summary
    )
