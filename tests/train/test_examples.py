import json
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer
from transformers import AutoModelForSeq2SeqLM, AutoModelForTokenClassification

from qss_runtime import InputError, Turn
from qss_runtime.text import OPENINGS
from qss_train.corpus import Corpus, Transcript
from qss_train.generator import MAX_CHUNKS, GeneratorTask
from qss_train.headed import Headed, read_headed
from qss_train.led import LedTask
from qss_train.locator import BEGIN, INSIDE, OUTSIDE, LocatorTask, bio_labels
from qss_train.questioner import QuestionerTask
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


def test_a_generator_claims_only_the_tasks_that_it_was_taught(bases, toy, words):
    model = AutoModelForSeq2SeqLM.from_pretrained(bases / "bart")
    notes = GeneratorTask(model, words, default_settings("generator")).notes(
        Corpus([Transcript(toy[0], words)])
    )
    assert set(OPENINGS) - set(notes["openings"]) == {"topic", "question"}


def test_a_questioner_reads_a_summary_with_its_placeholders_filled(bases, words):
    model = AutoModelForSeq2SeqLM.from_pretrained(bases / "bart")
    task = QuestionerTask(model, words, default_settings("questioner"))
    corpus = Corpus([], [Headed("{A} left.", "Leaving", ["Why did {A} leave?", "Who left?"])])
    [[example]] = task.batches(corpus, Random(0))
    name = words.decode(example.chunks[0].ids).removesuffix(" left.").strip()
    assert "{" not in name
    assert (
        words.decode(example.opening + example.target) == f"Ask: Leaving | Why did {name} leave? | Who left?"
    )


def test_labels_have_a_summary_or_point_to_a_meetings_answer(toy, tmp_path):
    path, label = tmp_path / "labels.jsonl", {"heading": "Roof", "questions": ["Why?"]}
    sources = [{"summary": "It leaks."}, {"meeting": "first", "query": 0}, {"meeting": "absent", "query": 0}]
    path.write_text("".join(json.dumps(label | source) + "\n\n" for source in sources), encoding="utf-8-sig")
    assert read_headed(path, toy) == [
        Headed("It leaks.", "Roof", ("Why?",)),
        Headed(toy[0].specific[0].answer, "Roof", ("Why?",), ["Chair", "Clerk"]),
    ]
    for wrong in ({"meeting": "first", "query": 9}, {"summary": "It leaks.", "questions": "Why?"}):
        path.write_text(json.dumps(label | wrong))
        with pytest.raises(InputError, match="line 1"):
            read_headed(path, toy)
