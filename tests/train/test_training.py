import json
import re
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest
import torch
from click.testing import CliRunner
from peft import PeftModel
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSeq2SeqLM

from qss_runtime import InputError, ModelError
from qss_train import loop, training, weights
from qss_train.cli import main
from qss_train.settings import default_settings
from qss_train.training import train


@pytest.fixture
def tiny(bases):
    def settings(role, family, **changes):
        small = {
            "base": str(bases / family),
            "rank": 4,
            "epochs": 3,
            "rate": 1e-2,
            "window": 8,
            "positions": 128,
        }
        return replace(default_settings(role), **small | changes)

    return settings


def adapter(folder):
    return (folder / "adapter_model.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("role", "family", "options"),
    [
        ("generator", "bart", {}),
        ("led", "bart", {}),
        ("led", "bart", {"low_memory": True}),
        ("led", "led", {"low_memory": True}),
        ("locator", "roberta", {"low_memory": True}),
        ("locator", "longformer", {}),
    ],
)
def test_the_validation_loss_falls(tiny, toy, tmp_path, role, family, options):
    lines = []
    train(toy, tiny(role, family, epochs=6), tmp_path, validation=toy, report=lines.append, **options)
    losses = [float(loss) for loss in re.findall(r"validation loss ([\d.]+)", "\n".join(lines))]
    assert len(losses) == 6
    assert losses[-1] < losses[0] - 0.02


def test_the_ranker_learns_which_passage_answers(tiny, toy, tmp_path):
    meeting, lines = toy[0], []
    longer = [replace(meeting, turns=meeting.turns + meeting.turns[-1:] * 40)]
    train(longer, tiny("ranker", "bert", epochs=12), tmp_path, validation=longer, report=lines.append)
    losses = [float(loss) for loss in re.findall(r"validation loss ([\d.]+)", "\n".join(lines))]
    assert losses[-1] < losses[0] - 0.3


@pytest.mark.parametrize(("role", "family"), [("generator", "bart"), ("led", "bart"), ("locator", "roberta")])
def test_bfloat16_gives_the_float32_loss(tiny, toy, tmp_path, monkeypatch, role, family):
    def first_loss(name):
        lines = []
        train(
            toy, tiny(role, family, epochs=1, rate=1e-6), tmp_path / name, validation=toy, report=lines.append
        )
        return float(re.search(r"validation loss ([\d.]+)", lines[-1])[1])

    wanted = first_loss("float32")
    for module in (loop, training):
        monkeypatch.setattr(module, "mixed_precision", lambda device: True)
    assert first_loss("bfloat16") == pytest.approx(wanted, rel=0.02)


def test_a_killed_run_resumes_to_the_same_weights(tiny, toy, tmp_path):
    settings = tiny("generator", "bart")
    train(toy, settings, tmp_path / "whole")

    def kill(line):
        if line.startswith("epoch 2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(toy, settings, tmp_path / "killed", save_every=0, report=kill)
    lines = []
    train(toy, settings, tmp_path / "killed", report=lines.append)
    assert any(line.startswith("resuming in epoch 2") for line in lines)
    assert adapter(tmp_path / "killed") == adapter(tmp_path / "whole")
    assert not (tmp_path / "killed/checkpoint.pt").exists()
    train(toy, replace(settings, seed=1), tmp_path / "other")
    assert adapter(tmp_path / "other") != adapter(tmp_path / "whole")


def test_an_epoch_that_the_time_limit_leaves_empty_reports_no_loss(tiny, toy, tmp_path, monkeypatch):
    used, lines = iter([0.0]), []
    monkeypatch.setattr(loop.Loop, "_time_used", lambda _: next(used, 1.0))
    train(toy, tiny("ranker", "bert"), tmp_path, report=lines.append)
    [line] = [line for line in lines if line.startswith("epoch")]
    assert line.startswith("epoch 1: no further steps,")


def test_a_time_limit_squeezes_the_schedule(tiny, toy, tmp_path, monkeypatch):
    ticks, progress, rate = count(), [], loop.learning_rate
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    monkeypatch.setattr(loop, "learning_rate", lambda peak, done: progress.append(done) or rate(peak, done))
    train(toy, tiny("led", "bart", epochs=10_000, seconds=80), tmp_path)
    assert len(progress) < 30
    assert progress == sorted(progress)
    assert progress[0] < 0.1 < 0.9 < progress[-1] < 1
    assert (tmp_path / "qss.json").exists()


def test_other_work_is_never_overwritten(tiny, toy, tmp_path):
    settings = tiny("ranker", "bert", epochs=1)
    train(toy, settings, tmp_path / "run")
    before = adapter(tmp_path / "run")
    with pytest.raises(InputError, match="differs in rate"):
        train(toy, replace(settings, rate=0.5), tmp_path / "run")
    with pytest.raises(InputError, match="differs in data"):
        train(toy[:1], settings, tmp_path / "run")
    with pytest.raises(InputError, match="not empty"):
        train(toy, settings, tmp_path)
    assert adapter(tmp_path / "run") == before


def test_the_result_is_a_peft_adapter_that_includes_its_start(bases, tiny, toy, tmp_path):
    name = "model.encoder.layers.0.fc1"
    torch.manual_seed(0)
    up, down = torch.randn(64, 3).repeat(1, 2) / 8, torch.randn(6, 32) / 8  # six factors of rank three
    save_file({f"{name}.lora_b": up, f"{name}.lora_a": down}, tmp_path / "start.safetensors")
    settings = tiny("led", "bart", epochs=1, rate=1e-9, start=tmp_path / "start.safetensors")
    train(
        toy, replace(settings, base="owner/name", revision="abc"), tmp_path / "out", base_copy=bases / "bart"
    )
    config = json.loads((tmp_path / "out/adapter_config.json").read_text())
    assert (config["base_model_name_or_path"], config["revision"]) == ("owner/name", "abc")
    assert {tensor.dtype for tensor in load_file(tmp_path / "out/adapter_model.safetensors").values()} == {
        torch.half
    }
    base = AutoModelForSeq2SeqLM.from_pretrained(bases / "bart")
    wanted = base.get_submodule(name).weight.detach() + up @ down
    merged = PeftModel.from_pretrained(base, tmp_path / "out").merge_and_unload()
    torch.testing.assert_close(merged.get_submodule(name).weight, wanted, atol=1e-3, rtol=0)
    with pytest.raises(ModelError, match="not trained for this base"):
        train(toy, tiny("ranker", "bert", start=settings.start), tmp_path / "wrong")


def test_a_lower_rank_loses_only_the_smallest_singular_values():
    torch.manual_seed(0)
    up, down = torch.randn(20, 6), torch.randn(6, 12)
    error = torch.matmul(*weights.at_rank(up, down, 4)) - up @ down
    assert error.norm().item() == pytest.approx(torch.linalg.svdvals(up @ down)[4:].norm().item(), rel=1e-3)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["generator", "{toy}", "--base", "{bases}/bert"], 1, "is a bert model, and this needs bart"),
        (["generator", "{toy}", "--base", "{toy}"], 1, "has no config.json"),
        (["generator", "{bases}"], 1, "holds no MEETING.json"),
        (["generator", "{bases}/bart"], 1, "not a labelled QMSum meeting"),
        (["ranker", "{toy}", "--epochs", "0"], 2, "epochs must be above 0"),
        (["led", "{toy}", "--window", "100"], 2, "multiple of the window"),
        (["locator", "{toy}", "--full", "--rank", "4"], 2, "--full trains none"),
    ],
)
def test_bad_input_gets_a_message(bases, toy_folder, tmp_path, arguments, status, message):
    filled = [argument.format(toy=toy_folder, bases=bases) for argument in arguments]
    result = CliRunner().invoke(main, [*filled, "-o", str(tmp_path / "out")])
    assert (result.exit_code, message in result.stderr) == (status, True), result.stderr
    assert not (tmp_path / "out").exists()
