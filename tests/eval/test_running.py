import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from qss_eval.cli import main
from qss_eval.qmsum import read_meetings
from qss_eval.running import Setting, run_setting
from qss_eval.scoring import score
from qss_runtime import InputError, Options, Pair, Result


class Recorder:
    """A summarizer that answers with what it was told, and declines every other question."""

    model_name, batch_size = "recorder", 2

    def __init__(self, stop_after=None, refuse=None):
        self.batches, self.stop_after, self.refuse = [], stop_after, refuse

    def run_batch(self, requests):
        if len(self.batches) == self.stop_after:
            raise KeyboardInterrupt
        self.batches.append(requests)
        return [self.answer(request) for request in requests]

    def answer(self, request):
        if request.document.stem == self.refuse:
            return InputError("too little text")
        queries = request.questions or ["Why was it postponed?"] * request.k
        spans = request.spans or [((0, 0),)] * len(queries)
        pairs = [
            Pair(None, query, None if request.questions and i % 2 else "It was postponed.", span)
            for i, (query, span) in enumerate(zip(queries, spans, strict=True))
        ]
        return Result(str(request.document), "cpu", self.model_name, tuple(pairs))


def test_a_stopped_run_carries_on(qmsum, tmp_path):
    meetings, output = read_meetings(qmsum), tmp_path / "out.jsonl"
    with pytest.raises(KeyboardInterrupt):
        run_setting(Recorder(stop_after=1), meetings, Setting(), output)
    second = Recorder()
    run_setting(second, meetings, Setting(), output)
    assert [[(r.document.stem, r.k) for r in batch] for batch in second.batches] == [[("ES1000b", 2)]]
    assert score(qmsum, [output]).meetings == 3


def test_another_settings_file_is_left_alone(qmsum, tmp_path):
    meetings, output = read_meetings(qmsum), tmp_path / "out.jsonl"
    run_setting(Recorder(), meetings, Setting(), output)
    before = output.read_bytes()
    with pytest.raises(InputError, match="another setting or model"):
        run_setting(Recorder(), meetings, Setting(options=Options(raw=True)), output)
    assert output.read_bytes() == before


def test_a_failing_meeting_is_named_and_the_rest_are_saved(qmsum, tmp_path):
    with pytest.raises(InputError, match="Bed900: too little text"):
        run_setting(Recorder(refuse="Bed900"), read_meetings(qmsum), Setting(), tmp_path / "out")
    assert score(qmsum, [tmp_path / "out"]).meetings == 2


def test_gold_spans_and_given_queries_reach_the_summarizer(qmsum, tmp_path):
    setting = Setting(questions="given", gold_spans=True)
    run_setting(Recorder(), read_meetings(qmsum), setting, tmp_path / "out")
    measures = score(qmsum, [tmp_path / "out"]).measures
    assert [measures[kind].mean for kind in ("span_f1", "query_rouge1", "declined")] == [100, 100, 50]


def test_foreign_questions_come_from_another_domain(qmsum, tmp_path):
    recorder = Recorder()
    run_setting(recorder, read_meetings(qmsum), Setting(questions="foreign"), tmp_path / "out")
    for request in (request for batch in recorder.batches for request in batch):
        assert ["(lab)" in q for q in request.questions] == [request.document.stem != "Bed900"] * 2
    assert {kind: e.mean for kind, e in score(qmsum, [tmp_path / "out"]).measures.items()} == {"declined": 50}


@pytest.fixture
def models(monkeypatch):
    """The recorder that a command opened for each model folder."""
    opened = {}
    module = SimpleNamespace(Summarizer=lambda model, **_: opened.setdefault(str(model), Recorder()))
    monkeypatch.setitem(sys.modules, "qss_runtime.summarizer", module)
    return opened


def test_the_run_command_passes_the_method_and_scores(qmsum, tmp_path, models):
    arguments = ["run", str(qmsum), "-o", str(tmp_path / "new/out"), "--raw", "--gold-spans", "--json"]
    result = CliRunner().invoke(main, [*arguments, "--meeting", "Bed900"])
    assert json.loads(result.stdout)["measures"]["span_f1"]["mean"] == 100
    assert [request.options for [request] in models["None"].batches] == [Options(raw=True)]


def test_tables_say_when_led_has_no_weights(qmsum, tmp_path, models):
    arguments = ["tables", str(qmsum), "-o", str(tmp_path / "rows")]
    without = CliRunner().invoke(main, arguments).stdout
    assert (without.count("no trained weights"), without.count("QSS, 3 meetings")) == (2, 8)
    with_led = CliRunner().invoke(main, [*arguments, "--led-model", "led"]).stdout
    assert with_led.count("QSS, 3 meetings") == 10
    assert {batch[0].options.spans for batch in models["led"].batches} == {"whole", "uniform"}
    models.clear()
    assert CliRunner().invoke(main, [*arguments, "--saved"]).stdout == with_led
    assert not models


def test_running_needs_neither_rouge_nor_pytorch():
    code = "import sys, qss_eval.cli, qss_eval.scoring; print({'rouge_score', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "options", [["--raw", "--gold-spans"], ["--raw", "--gold-spans", "--questions", "given"]]
)
def test_gold_spans_come_back_from_a_real_summarizer(qmsum, tmp_path, tiny_model, options):
    arguments = ["run", str(qmsum), "-o", str(tmp_path / "out"), "--model", str(tiny_model), "--json"]
    scores = json.loads(CliRunner().invoke(main, [*arguments, *options]).stdout)
    assert (scores["meetings"], scores["measures"]["span_f1"]["mean"]) == (3, 100)
    result = CliRunner().invoke(main, ["faithfulness", str(tmp_path / "out"), "--no-judge", "--json"])
    counts = json.loads(result.stdout)["counts"]
    assert counts["sentence without evidence"] == counts["sentences"] >= 6
