"""Train a tiny model, export it, and get what it learnt from `qss-run`."""

import json

import pytest
import torch
from click.testing import CliRunner
from peft import PeftModel
from transformers import AutoModelForSeq2SeqLM, AutoModelForSequenceClassification

from qss_export import Sources, export
from qss_runtime.allocate.turn_filter import run_filter
from qss_runtime.cli import main as qss_run
from qss_runtime.meeting import Meeting
from qss_runtime.model.encoding import encode
from qss_runtime.model.folder import Model
from qss_runtime.text import Chunk
from qss_train.cli import main as qss_train
from qss_train.windowed import led_states


def invoke(command, *arguments):
    result = CliRunner().invoke(command, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def exported(folder, **roles):
    export(
        folder,
        Sources(**{"questioner": None, "locator": None, "ranker": None, "entailment": None} | roles),
        "float32",
    )
    return folder


def pairs(model, meeting, *options):
    usual = ["--raw", "-k", 2, "--beams", 1, "--format", "json"]
    output = invoke(qss_run, meeting.path, "--model", model, *usual, *options)
    return json.loads(output)["pairs"]


@pytest.fixture(scope="module")
def generator(bases, toy_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("generator")
    options = ["--base", bases / "bart", "--full", "--rate", 1e-2, "--epochs", 120]
    invoke(qss_train, "generator", toy_folder, "-o", folder, *options)
    return folder


def test_a_generator_gives_the_learnt_pairs(generator, toy, tmp_path):
    model = exported(tmp_path / "model", generator=generator)
    for meeting in toy:
        found = pairs(model, meeting, "--spans", "uniform")
        assert [(pair["query"], pair["summary"]) for pair in found] == [
            (q.text, q.answer) for q in meeting.specific
        ]


def test_an_led_adapter_made_from_bart_gives_the_learnt_queries(generator, toy, toy_folder, tmp_path):
    options = ["--base", generator, "--rate", 5e-3, "--epochs", 60, "--window", 16, "--positions", 512]
    invoke(qss_train, "led", toy_folder, "-o", tmp_path / "led", *options)
    model = exported(tmp_path / "model", generator=generator, query_generator=tmp_path / "led")
    for meeting in toy:
        found = pairs(model, meeting, "--spans", "uniform", "--order", "query-summary")
        assert [pair["query"] for pair in found] == [query.text for query in meeting.specific]
        found = pairs(model, meeting, "--spans", "whole", "--order", "query-summary")
        assert {pair["query"] for pair in found} == {query.text for query in meeting.specific}


def test_the_exported_led_encodes_as_it_did_in_training(bases, toy_folder, tmp_path):
    options = ["--base", bases / "bart", "--rate", 1e-2, "--epochs", 3, "--window", 16, "--positions", 256]
    invoke(qss_train, "led", toy_folder, "-o", tmp_path / "led", *options)
    model = Model(exported(tmp_path / "model", generator=tmp_path / "led"), "cpu", 1, False)
    trained = PeftModel.from_pretrained(
        AutoModelForSeq2SeqLM.from_pretrained(bases / "bart"), tmp_path / "led"
    )
    ids = list(range(5, 205))
    [states] = encode(model, "generator", [Chunk(ids, range(len(ids)))])
    wanted = led_states(trained.eval().get_encoder(), torch.tensor([ids]), 16)[0]
    torch.testing.assert_close(torch.tensor(states), wanted, atol=1e-3, rtol=0)


def test_a_locator_adapter_made_from_roberta_finds_the_small_talk(bases, toy, toy_folder, tmp_path):
    options = [
        "--base",
        bases / "roberta",
        "--rate",
        1e-2,
        "--epochs",
        80,
        "--window",
        16,
        "--positions",
        128,
    ]
    invoke(qss_train, "locator", toy_folder, "-o", tmp_path / "locator", *options)
    folder = exported(tmp_path / "model", generator=bases / "bart", locator=tmp_path / "locator")
    meeting = Meeting(toy[0].turns)
    run_filter(Model(folder, "cpu", 1, False), [meeting], True, lambda share: None)
    assert (meeting.inside[True] > 0.5).tolist() == [True, True, True, False] * 2


def test_a_ranker_adapter_exports(bases, toy_folder, tmp_path):
    invoke(
        qss_train, "ranker", toy_folder, "-o", tmp_path / "ranker", "--base", bases / "bert", "--rate", 1e-2
    )
    model = Model(
        exported(tmp_path / "model", generator=bases / "bart", ranker=tmp_path / "ranker"), "cpu", 1, False
    )
    base = AutoModelForSequenceClassification.from_pretrained(bases / "bert")
    ids, types = [2, 10, 11, 3, 20, 21, 22, 3], [0] * 4 + [1] * 4
    inputs = {"input_ids": torch.tensor([ids]), "token_type_ids": torch.tensor([types])}
    before = base(**inputs).logits.item()
    after = PeftModel.from_pretrained(base, tmp_path / "ranker").eval()(**inputs).logits.item()
    assert abs(after - before) > 0.01
    assert encode(model, "ranker", [Chunk(ids, range(1))])[0].item() == pytest.approx(after, abs=1e-3)


def test_a_questioner_exports_with_its_one_task(bases, toy_folder, tmp_path):
    labels = tmp_path / "labels.jsonl"
    labels.write_text(json.dumps({"meeting": "first", "query": 0, "heading": "Roof", "questions": ["Why?"]}))
    options = ["--base", bases / "bart", "--questions", labels]
    invoke(qss_train, "questioner", toy_folder, "-o", tmp_path / "questioner", *options)
    folder = exported(tmp_path / "model", generator=bases / "bart", questioner=tmp_path / "questioner")
    assert Model(folder, "cpu", 1, False).part("questioner").decoder.openings == {"question": "Ask:"}
