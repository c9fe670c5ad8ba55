from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer
from transformers import AutoModelForSeq2SeqLM, AutoModelForTokenClassification

from qss_eval.qmsum import Topic
from qss_runtime import InputError, Turn
from qss_train.corpus import Corpus, Transcript
from qss_train.generator import MAX_CHUNKS, GeneratorTask
from qss_train.headed import Headed, headed_in, read_headed
from qss_train.led import LedTask
from qss_train.locator import BEGIN, INSIDE, OUTSIDE, LocatorTask, bio_labels
from qss_train.settings import default_settings
from qss_train.speakers import disguise
from qss_train.task import IGNORED, pack


@pytest.fixture
def words(bases):
    return Tokenizer.from_file(str(bases / "bart/tokenizer.json"))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(1, 30)), st.integers(1, 60), st.integers(1, 5))
def test_packing_keeps_every_example_within_the_budget(sizes, budget, most):
    groups = pack(sizes, int, budget=budget, most=most)
    assert sorted(size for group in groups for size in group) == sorted(sizes)
    assert all(
        len(group) == 1 or (len(group) <= most and len(group) * max(group) <= budget) for group in groups
    )


def test_a_renamed_speaker_is_renamed_in_the_targets_too():
    seen = set()
    for seed in range(60):
        names, [text] = disguise(
            ["Project Manager", "Marketing"], ["The PM thanked Marketing."], Random(seed)
        )
        if not names:
            assert text == "The PM thanked Marketing."
        elif names["Marketing"]:
            assert text == f"{names['Project Manager']} thanked {names['Marketing']}."
        else:
            assert text == "One speaker thanked another speaker."
        seen.add(bool(names["Marketing"]) if names else None)
    assert seen == {None, True, False}


def test_a_label_that_a_target_needs_is_never_hidden():
    assert not any(disguise(["Chair"], ["The Chair agreed."], Random(seed))[0] for seed in range(20))


def test_turns_are_cleaned_and_labelled(toy, words):
    turns = (Turn("Chair", "Um the the roof {vocalsound} ."), Turn("Clerk", "Uh ."), Turn(None, "Yes."))
    tokens = Transcript(replace(toy[0], turns=turns), words).turn_tokens({})
    assert [words.decode(turn) for turn in tokens] == [" Chair: the roof.", "", " Yes."]


def test_only_the_first_token_of_a_span_begins_it():
    assert bio_labels([[7], [7, 7], [], [7], [7]], {1, 3}) == [OUTSIDE, BEGIN, INSIDE, INSIDE, OUTSIDE]


def test_the_locators_windows_label_each_token_once(bases, toy, words):
    model = AutoModelForTokenClassification.from_pretrained(bases / "roberta")
    task = LocatorTask(model, words, replace(default_settings("locator"), window=8, positions=32))
    windows = list(task.windows(Transcript(toy[0], words), Random(0)))
    labelled = [pair for window in windows for pair in zip(*window, strict=True) if pair[1] != IGNORED]
    outside = words.decode([token for token, label in labelled if label == OUTSIDE])
    inside = words.decode([token for token, label in labelled if label != OUTSIDE])
    assert (outside.count("Good morning"), inside.count("roof repair"), inside.count("at noon.")) == (2, 3, 3)
    assert "Good" not in inside


def test_a_long_source_is_cut_for_training(bases, words):
    model = AutoModelForSeq2SeqLM.from_pretrained(bases / "bart")
    task = GeneratorTask(model, words, default_settings("generator"))
    assert len(task.source([9] * 100_000, [], Random(0))) == MAX_CHUNKS


def test_an_led_learns_only_queries(bases, toy, words):
    task = LedTask(AutoModelForSeq2SeqLM.from_pretrained(bases / "bart"), words, default_settings("led"))
    examples = [
        example for batch in task.batches(Corpus([Transcript(toy[0], words)]), Random(0)) for example in batch
    ]
    assert {words.decode(e.opening + e.target, skip_special_tokens=False) for e in examples} == {
        "</s><s>Question: Why was the roof repair postponed?</s>",
        "</s><s>Question: Where is the summer fair?</s>",
        "</s><s>Questions: Why was the roof repair postponed? | Where is the summer fair?</s>",
    }
    assert {len(example.chunks) for example in examples} == {1}


def test_a_generator_claims_the_question_task_only_when_taught_it(bases, toy, words):
    task = GeneratorTask(
        AutoModelForSeq2SeqLM.from_pretrained(bases / "bart"), words, default_settings("generator")
    )
    assert not {"topic", "question"} & set(task.notes(Corpus([Transcript(toy[0], words)]))["openings"])
    corpus = Corpus([], [Headed("It leaks.", "Roof", "What is wrong?")])
    [[example]] = task.batches(corpus, Random(0))
    texts = [words.decode(ids, False) for ids in (example.chunks[0].ids, example.opening + example.target)]
    assert texts == ["<s> It leaks.</s>", "</s><s>Ask: Roof | What is wrong?</s>"]
    assert task.notes(corpus) == {"openings": {"question": "Ask:"}}


def test_headed_summaries_come_from_topics_or_a_file(toy, tmp_path):
    roof = toy[0].specific[0]
    meeting = replace(toy[0], topics=(Topic("Roof", ((0, 4),)),))
    assert list(headed_in(meeting)) == [Headed(roof.answer, "Roof", roof.text)]
    path = tmp_path / "headed.jsonl"
    path.write_text('{"summary": "a", "heading": "b", "question": "c"}\n\n', encoding="utf-8-sig")
    assert read_headed(path) == [("a", "b", "c")]
    path.write_text('{"summary": "a"}')
    with pytest.raises(InputError, match="line 1"):
        read_headed(path)
