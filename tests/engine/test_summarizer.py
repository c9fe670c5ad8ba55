"""The library as a service uses it, on a tiny random model."""

import gc
import logging
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import get_args

import numpy as np
import pytest

import tiny
from qss_export import Sources, export
from qss_runtime import Cancelled, InputError, ModelError, Options, Request, Summarizer, Turn, UsageError
from qss_runtime.generate import generator
from qss_runtime.meeting import Meeting
from qss_runtime.model import folder
from qss_runtime.model.cores import usable_cores
from qss_runtime.model.sessions import OutOfMemory, cuda_problem
from qss_runtime.pipeline.job import Job
from qss_runtime.read import read_path
from qss_runtime.request import Order, Spans

TURNS = read_path(tiny.SAMPLE)
RAW = Options(raw=True)


@pytest.fixture(scope="module")
def summarizer(tiny_model):
    return Summarizer(tiny_model)


def assert_grounded(result):
    assert result.pairs
    for pair in result.pairs:
        assert pair.summary == " ".join(pair.sentences)
        assert {each.sentence for each in pair.evidence} == set(range(len(pair.sentences)))
        for each in pair.evidence:
            assert each.quote in result.transcript[each.turn].text
            assert any(first <= each.turn <= last for first, last in pair.turns)


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize(
    "method",
    [{"spans": each} for each in get_args(Spans)] + [{"order": each} for each in get_args(Order)],
    ids=str,
)
def test_every_method_gives_its_pairs(summarizer, method, raw):
    result = summarizer.suggest(TURNS, 3, options=Options(raw=raw, **method))
    if raw:
        assert len(result.pairs) == 3
        assert not any(pair.evidence for pair in result.pairs)
    else:
        assert_grounded(result)


def test_nonsense_from_the_model_gives_way_to_quotes(summarizer):
    result = summarizer.suggest(TURNS, 5, options=Options(fast=True))
    assert_grounded(result)
    assert all(pair.quoted for pair in result.pairs)


def test_the_whole_document_method_fills_a_k_that_one_pass_cannot(summarizer):
    pairs = summarizer.suggest(TURNS[8:12], 60, options=Options(spans="whole", raw=True, fast=True)).pairs
    assert len(pairs) == 60
    assert all(pair.query for pair in pairs)


def test_too_large_a_k_gives_fewer_pairs_and_says_so(summarizer):
    result = summarizer.suggest(TURNS[8:14], 30)
    assert len(result.pairs) < 5
    assert f"{len(result.pairs)} of the 30" in result.notes[0]
    assert len(summarizer.suggest(TURNS[8:14], 30, options=RAW).pairs) == 30


def test_a_span_that_is_too_long_to_read_whole_is_reported(summarizer):
    assert "too long" in summarizer.suggest(TURNS * 8, 1, options=Options(raw=True, fast=True)).notes[0]


def test_text_without_punctuation_gives_a_normal_result(summarizer):
    text = " ".join(word for turn in TURNS for word in turn.text.lower().split() if word.isalpha())
    result = summarizer.suggest(" ".join([text] * 11), options=Options(fast=True))
    assert_grounded(result)
    assert max(len(each.quote.split()) for pair in result.pairs for each in pair.evidence) <= 50


def test_a_string_is_text_and_a_path_is_a_file(summarizer):
    with pytest.raises(InputError):
        summarizer.suggest(str(tiny.SAMPLE))
    assert summarizer.suggest(tiny.SAMPLE, 2).pairs == summarizer.suggest(tiny.SAMPLE.read_text(), 2).pairs


def test_given_spans_are_used_and_checked(summarizer):
    spans = (((8, 12),), ((2, 3), (20, 24)))
    assert tuple(p.turns for p in summarizer.run(Request(TURNS, spans=spans, options=RAW)).pairs) == spans
    with pytest.raises(UsageError, match="ranges of turns"):
        summarizer.run(Request(TURNS, spans=(((900, 901),),)))


def test_answers_come_in_the_order_of_the_questions(summarizer, monkeypatch):
    monkeypatch.setattr("qss_runtime.pipeline.asking.is_discussed", lambda asked, *_: "roof" in asked)
    questions = ["Why was the roof repair postponed?", "What were the votes?", "What about zebras?"] * 2
    pairs = summarizer.ask(TURNS, questions).pairs
    assert [pair.query for pair in pairs] == questions
    assert pairs[0].evidence
    assert "four votes to one" in pairs[1].summary
    assert pairs[2].summary is None


def test_pairs_and_progress_arrive_in_order(summarizer):
    pairs, progress = [], []
    request = Request(TURNS, 4, overview=True, on_pair=pairs.append, on_progress=progress.append)
    result = summarizer.run(request)
    assert tuple(pairs) == result.overview + result.pairs
    assert len(result.overview) == 4
    shares = [each.done for each in progress]
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert tuple(summarizer.stream(Request(TURNS, 4))) == result.pairs


def test_results_under_load_equal_those_alone(summarizer):
    requests = [Request(TURNS[n:], 2 + n % 3, options=Options(raw=n % 2 == 0)) for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(summarizer.run, requests)) == [summarizer.run(each) for each in requests]


def test_a_shared_batch_equals_its_requests_alone(tiny_model):
    summarizer, stop = Summarizer(tiny_model), Event()
    stop.set()
    requests = [
        Request(TURNS, 3),
        Request("too short"),
        Request(TURNS[20:], questions=("When is the roof repaired?",)),
        Request(TURNS, cancel=stop),
        Request(TURNS[10:], 2, overview=True),
        Request(TURNS, 2, options=RAW),
    ]
    alone = summarizer.run_batch(requests)
    summarizer.batch_size = 16
    assert list(map(repr, summarizer.run_batch(requests))) == list(map(repr, alone))
    assert (type(alone[1]), type(alone[3])) == (InputError, Cancelled)


@pytest.mark.parametrize(("order", "before"), [("summary+query", []), ("summary-query", [6, 5])])
def test_a_long_job_hands_over_its_first_pairs_early(summarizer, monkeypatch, order, before):
    events, wave = [], generator.Wave
    monkeypatch.setattr(generator, "Wave", lambda *given: events.append(len(given[3])) or wave(*given))
    monkeypatch.setattr(Job, "hand_over", lambda *_: events.append("pair"))
    summarizer.suggest(TURNS, 11, options=Options(raw=True, order=order))
    assert events == [*before, 3, *["pair"] * 3, 8, *["pair"] * 8]


@pytest.mark.parametrize(("precision", "expected"), [("int8", [3, 1]), ("float32", [1, 3])])
def test_a_wave_keeps_to_its_budget(tiny_folders, monkeypatch, precision, expected):
    sizes, wave = [], generator.Wave
    monkeypatch.setattr(generator, "Wave", lambda *given: sizes.append(len(given[3])) or wave(*given))
    monkeypatch.setattr(generator, "WAVE_TOKENS", 3000)
    writer = generator.Generator(folder.Model(tiny_folders[precision], "cpu", 1, False), "generator")
    sources = [generator.Source([9] * length) for length in (2000, 100, 100, 100)]
    list(writer.write(generator.Task("topic", most=8), sources, "plain", 1, lambda *_: None))
    assert sizes == expected


def test_loading_takes_only_the_named_parts_and_can_be_stopped(tiny_model, monkeypatch):
    opened = []
    monkeypatch.setattr(folder, "Session", lambda path, *_, **__: opened.append(path.name))
    folder.Model(tiny_model, "cpu", 1, False).load(["questioner", "entailment"], lambda: len(opened) == 2)
    assert opened == ["questioner.step.onnx", "questioner.source.onnx"]


@pytest.mark.parametrize("threads", [1, 2, 6])
def test_any_number_of_threads_gives_the_same_pairs(summarizer, tiny_model, monkeypatch, threads):
    monkeypatch.setattr("os.cpu_count", lambda: 8)
    found = Summarizer(tiny_model, threads=threads).suggest(TURNS, 3, options=RAW)
    assert found.pairs == summarizer.suggest(TURNS, 3, options=RAW).pairs


@pytest.mark.parametrize(("loaded", "openings"), [(False, 2), (True, 1)])
def test_the_filter_is_closed_after_one_job_and_kept_for_more(tiny_model, monkeypatch, loaded, openings):
    filters, session = [], folder.Session

    def watched(path, *arguments, **options):
        opened = session(path, *arguments, **options)
        if "locator" in path.name:
            filters.append(weakref.ref(opened))
        return opened

    monkeypatch.setattr(folder, "Session", watched)
    summarizer = Summarizer(tiny_model, device="cpu")
    if loaded:
        summarizer.load()
    summarizer.suggest(TURNS, 1)
    assert bool(filters[0]()) == loaded
    for start in (1, 2):
        summarizer.suggest(TURNS[start:], 1)
    assert len(filters) == openings


def test_running_out_of_memory_shrinks_the_wave(tiny_folders, monkeypatch):
    sizes, wave = [], generator.Wave

    def small_wave(model, role, memory, states, tick):
        sizes.append(len(states))
        if len(states) > 2:
            raise OutOfMemory
        return wave(model, role, memory, states, tick)

    summarizer = Summarizer(tiny_folders["float32"])
    expected = summarizer.suggest(TURNS, 8, options=RAW)
    monkeypatch.setattr(generator, "Wave", small_wave)
    assert summarizer.suggest(TURNS, 8, options=RAW) == expected
    assert sizes[0] > 2


def test_cancelling_stops_the_work_and_leaves_the_summarizer_usable(summarizer):
    stop, stages = Event(), []

    def on_progress(progress):
        stages.append(progress.stage)
        stop.set()

    with pytest.raises(Cancelled):
        summarizer.suggest(TURNS * 20, on_progress=on_progress, cancel=stop)
    assert "done" not in stages
    assert summarizer.suggest(TURNS, 1).pairs


def test_asking_again_does_not_prepare_the_document_again(summarizer, monkeypatch):
    summarizer.suggest(TURNS[3:])
    stages = []
    monkeypatch.setattr("qss_runtime.summarizer.Meeting", None)
    answer = summarizer.ask(
        TURNS[3:], "Summarise the meeting", on_progress=lambda at: stages.append(at.stage)
    )
    assert answer.pairs[0].evidence
    assert not {"filtering", "encoding"} & set(stages)


def test_finished_documents_are_let_go(summarizer):
    gc.collect()
    gc.disable()
    try:
        before = sum(type(each) is Meeting for each in gc.get_objects())
        for number in range(12):
            summarizer.suggest(
                [Turn("Chair", f"Item {number}."), *TURNS[9:12]], 1, options=Options(fast=True)
            )
        assert sum(type(each) is Meeting for each in gc.get_objects()) - before <= 4
    finally:
        gc.enable()


def test_the_library_is_quiet(tiny_model, capfd):
    handlers = list(logging.root.handlers)
    Summarizer(tiny_model).suggest(TURNS, 2)
    assert capfd.readouterr() == ("", "")
    assert logging.root.handlers == handlers


def test_a_job_needs_no_torch_and_no_network(tiny_model):
    program = f"""
import os, sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and os._exit(9))
from pathlib import Path
from qss_runtime import Summarizer
Summarizer({str(tiny_model)!r}).suggest(Path({str(tiny.SAMPLE)!r}))
heavy = {{"torch", "transformers", "onnx", "huggingface_hub"}}
print(sorted(heavy & set(sys.modules)), os.environ["ORT_DISABLE_TELEMETRY"])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[] 1\n"


def test_without_onnxruntime_the_error_names_the_fix():
    program = "import sys; sys.modules['onnxruntime'] = None; from qss_runtime.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", program, tiny.SAMPLE], text=True, capture_output=True)
    assert (done.returncode, ".[cpu]" in done.stderr, "Traceback" in done.stderr) == (1, True, False)


def test_cuda_never_falls_back(tiny_folders):
    with pytest.raises(ModelError, match="CUDA cannot be used" if cuda_problem() else "int8"):
        Summarizer(tiny_folders["int8"], device="cuda")


def test_the_gpu_path_keeps_its_results_when_buffers_are_reused(tiny_folders):
    summarizer = Summarizer(tiny_folders["float16"])
    options = Options(raw=True, fast=True)
    first = summarizer.suggest(TURNS[:30], 2, options=options)
    summarizer.suggest(TURNS, 9, options=options)
    assert summarizer.suggest(TURNS[:30], 2, options=options) == first


@pytest.mark.parametrize("kind", ["bart", "led"])
def test_the_papers_separate_generators_work(tmp_path, kind):
    tiny.save("bart", tmp_path / "summaries")
    tiny.save(kind, tmp_path / "queries")
    others = dict.fromkeys(["questioner", "locator", "ranker", "entailment"])
    export(
        tmp_path / "model",
        Sources(generator=tmp_path / "summaries", query_generator=tmp_path / "queries", **others),
    )
    summarizer = Summarizer(tmp_path / "model")
    assert len(summarizer.suggest(TURNS, 3, options=Options(spans="uniform", raw=True)).pairs) == 3
    assert_grounded(summarizer.suggest(TURNS, 3, options=Options(fast=True)))
    with pytest.raises(ModelError, match=r"cannot do the task summary\+query"):
        summarizer.suggest(TURNS, options=Options(spans="uniform", order="summary+query"))
    with pytest.raises(ModelError, match="without a turn filter"):
        summarizer.suggest(TURNS)


@pytest.mark.parametrize(
    ("files", "limited"),
    [
        ({"cpu.max": "50000 100000"}, True),
        ({"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}, True),
        ({"cpu.max": "max 100000"}, False),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, False),
    ],
)
def test_threads_follow_a_containers_quota(tmp_path, monkeypatch, files, limited):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 2, 4}, raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == (1 if limited else 3)


def test_arguments_are_taken_as_they_are_meant(summarizer):
    request = Request(TURNS, np.int64(2), "roof caf\udce9?", spans=[[(8, 12)]], options=RAW)
    assert [pair.turns for pair in summarizer.run(request).pairs] == [((8, 12),)]
    for wrong in ({"k": True}, {"k": "2"}, {"questions": [None]}):
        with pytest.raises(UsageError):
            Request(TURNS, **wrong)


def test_use_after_a_fork_is_refused(summarizer, monkeypatch):
    monkeypatch.setattr("os.getpid", lambda: 0)
    with pytest.raises(UsageError, match="fork"):
        summarizer.suggest(TURNS)
