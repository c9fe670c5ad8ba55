"""The graphs against transformers, on tiny random models."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
)
from transformers.modeling_outputs import BaseModelOutput

import tiny
from qss_export import Sources, export
from qss_export.quantise import quantise, rotation
from qss_export.tiles import TILE
from qss_export.verify import TOLERANCE, classifier_errors, compare, generator_errors, relative_error
from qss_runtime.generate.memory import Memory
from qss_runtime.generate.search import beam_search
from qss_runtime.generate.wave import Decoding, Wave
from qss_runtime.model import encoding
from qss_runtime.model.folder import Model
from qss_runtime.text import BOS, EOS, Chunk, chunk

PRECISIONS = list(TOLERANCE)
ALONE = {"questioner": None, "locator": None, "ranker": None, "entailment": None}
LENGTH = 40


def tokens(count, seed=0):
    return np.random.default_rng(seed).integers(5, tiny.VOCABULARY, count).tolist()


def row(length, seed=0):
    return [BOS, *tokens(length - 2, seed), EOS]


def opened(folder):
    return Model(folder, "auto", 2, False)


@pytest.fixture(scope="module")
def bart(tiny_sources):
    return AutoModelForSeq2SeqLM.from_pretrained(tiny_sources.generator)


@pytest.fixture(scope="module")
def led(tmp_path_factory):
    root = tmp_path_factory.mktemp("led")
    reference = tiny.save("led", root / "checkpoint")
    export(root / "model", Sources(generator=root / "checkpoint", **ALONE), "float32")
    return opened(root / "model"), reference


@pytest.mark.parametrize("precision", PRECISIONS)
def test_bart_gives_the_logits_of_transformers(tiny_folders, bart, precision):
    model = opened(tiny_folders[precision])
    for length in (3, 9, 255, 256, 257, 511, 512):
        assert (
            max(dict(generator_errors(model, "generator", bart, row(length))).values()) < TOLERANCE[precision]
        )


@pytest.mark.parametrize("precision", PRECISIONS)
def test_longformer_gives_the_logits_of_transformers(tiny_folders, tiny_sources, precision):
    model = opened(tiny_folders[precision])
    reference = AutoModelForTokenClassification.from_pretrained(tiny_sources.locator)
    for length in (3, 15, 16, 17, 31, 32, 33, 48, 49, tiny.WINDOW - 1, tiny.WINDOW):
        assert classifier_errors(model, "locator", reference, row(length))[0][1] < TOLERANCE[precision]


def test_led_gives_the_logits_of_transformers(led):
    for length in (9, 16, 17, 18, 32, 33, 49, 1023, 1024):
        assert max(dict(generator_errors(led[0], "generator", led[1], row(length))).values()) < 1e-4


def test_classifiers_give_the_logits_of_transformers(tiny_folders, tiny_sources):
    model = opened(tiny_folders["float32"])
    for role, ids in (("ranker", [2, *tokens(7), 3, *tokens(90), 3]), ("entailment", row(100))):
        reference = AutoModelForSequenceClassification.from_pretrained(getattr(tiny_sources, role))
        assert classifier_errors(model, role, reference, ids)[0][1] < 1e-4


@pytest.mark.parametrize("role", ["generator", "locator", "entailment", "led"])
def test_a_padded_batch_equals_its_rows_alone(tiny_folders, led, monkeypatch, role):
    model, role = (led[0], "generator") if role == "led" else (opened(tiny_folders["float32"]), role)
    rows = [Chunk(row(length, length), range(1, length - 1)) for length in (20, 100, 7, 64)]
    alone = encoding.encode(model, role, rows)
    monkeypatch.setattr(encoding, "_batches", lambda rows, _: [rows])
    for together, expected in zip(encoding.encode(model, role, rows), alone, strict=True):
        np.testing.assert_allclose(together, expected, atol=1e-4)


class NoRules:
    """transformers' own search: `</s>` ends an output, and nothing is forbidden."""

    most = LENGTH
    lead = np.inf
    kinds = type("Kinds", (), {"bar": -1})

    def judge(self, written, tokens):
        return np.zeros(tokens.shape, bool), tokens == EOS


def searched(model, sources, beams, memory):
    states = [np.concatenate(encoding.encode(model, "generator", rows)) for rows in sources]
    found = dict(
        beam_search(Wave(model, "generator", memory, states, lambda: None), [EOS, BOS], NoRules(), beams)
    )
    return [found[span] for span in range(len(sources))]


def likeliest(hypotheses):
    """transformers does not prefer an output that ended to one that ran out of room."""
    return max(hypotheses, key=lambda each: each.score).ids


@torch.no_grad()
def generated(reference, rows, beams):
    def states(ids):
        extra = {"global_attention_mask": (torch.arange(len(ids)) == 0).long()[None]}
        return reference.get_encoder()(
            torch.tensor([ids]), **extra if reference.config.model_type == "led" else {}
        )[0][0]

    fused = torch.cat([states(ids)[kept] for ids, kept in rows])[None]
    encoded = BaseModelOutput(fused)
    if reference.config.model_type == "led":
        encoded = type(reference.get_encoder()(torch.tensor([[BOS, EOS]])))(fused)
    return reference.generate(
        encoder_outputs=encoded,
        decoder_input_ids=torch.tensor([[EOS, BOS]]),
        num_beams=beams,
        max_new_tokens=LENGTH,
        **{"early_stopping": True} if beams > 1 else {},
    )[0, 2:].tolist()


@pytest.mark.parametrize("fixed", [False, True], ids=["packed", "fixed shapes"])
@pytest.mark.parametrize(("fusion", "beams"), [("all", 1), ("all", 4), ("centre", 2), ("plain", 3)])
def test_fused_search_gives_the_output_of_transformers(tiny_folders, bart, fusion, beams, fixed):
    model = opened(tiny_folders["float32"])
    sizes = (5, 30, 90, 509, 510, 511, 765, 766, 1021)
    sources = [chunk(tokens(size, size), tokens(size % 4), fusion) for size in sizes]
    found = searched(model, sources, beams, Memory(model.place, fixed or model.place == "cuda"))
    assert [likeliest(each) for each in found] == [generated(bart, rows, beams) for rows in sources]
    assert len({len(each[0].ids) for each in found}) > 1


@pytest.mark.parametrize("beams", [1, 4])
def test_led_search_gives_the_output_of_transformers(led, beams):
    model, reference = led
    sources = [chunk(tokens(size, size), [], "plain", 1024) for size in (20, 300)]
    found = searched(model, sources, beams, Memory.of(model))
    assert [likeliest(each) for each in found] == [generated(reference, rows, beams) for rows in sources]


@pytest.mark.parametrize("precision", ["int8", "float16"])
@pytest.mark.parametrize("beams", range(1, 9))
def test_every_beam_width_scores_its_output_as_transformers_does(tiny_folders, bart, precision, beams):
    model = opened(tiny_folders[precision])
    sources = [chunk(tokens(size, size), [], "plain") for size in (40, 300, 9)]
    for (ids, _), found in zip(
        (rows[0] for rows in sources), searched(model, sources, beams, Memory.of(model)), strict=True
    ):
        written = torch.tensor([[EOS, BOS, *found[-1].ids]])
        scores = bart(torch.tensor([ids]), decoder_input_ids=written[:, :-1]).logits.log_softmax(2)
        expected = scores.gather(2, written[:, 1:, None])[0, 1:, 0].detach()
        assert relative_error(found[-1].scores, expected.numpy()) < 1.5 * TOLERANCE[precision]


def stepped(model, lengths, ends):
    """The log-probabilities after each step of each span, which leaves the wave after its `ends` steps."""
    states = [np.random.default_rng(length).standard_normal((length, 32), np.float32) for length in lengths]
    decoding = Decoding(Wave(model, "generator", Memory.of(model), states, lambda: None), [EOS], 2, max(ends))
    parents, found = np.zeros((len(lengths), 2), np.int64), [[] for _ in lengths]
    for step in range(max(ends)):
        live = step < np.array(ends)
        scores = decoding.step(parents + tokens(2, step), parents, live)[1]
        for span in np.flatnonzero(live):
            found[span].append(scores[span])
    return [np.array(each) for each in found]


@pytest.fixture(scope="module")
def int8_and_float32(tiny_folders):
    return opened(tiny_folders["int8"]), opened(tiny_folders["float32"])


_SOURCE_LENGTHS = st.sampled_from([1, 2, TILE - 1, TILE, TILE + 1, 2 * TILE]) | st.integers(3, 5 * TILE)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(_SOURCE_LENGTHS, st.integers(1, 12)), min_size=1, max_size=5))
def test_tiled_spans_decode_as_they_do_alone_whenever_the_others_end(int8_and_float32, spans):
    model, exact = int8_and_float32
    for (length, end), found in zip(spans, stepped(model, *zip(*spans, strict=True)), strict=True):
        assert relative_error(found, stepped(model, [length], [end])[0]) < 0.02
        assert relative_error(found, stepped(exact, [length], [end])[0]) < TOLERANCE["int8"]


@pytest.mark.parametrize(("kind", "role"), [("bart", "generator"), ("roberta", "locator")])
def test_a_window_turns_bart_into_led_and_roberta_into_longformer(tmp_path, tiny_sources, kind, role):
    model = tiny.save(kind, tmp_path / "base", {"window": 32, "positions": 2048})
    if kind == "roberta":
        AutoModelForTokenClassification.from_config(model.config).save_pretrained(tmp_path / "base")
    sources = Sources(**ALONE | {"generator": tiny_sources.generator, role: tmp_path / "base"})
    export(tmp_path / "model", sources, "float32")
    assert opened(tmp_path / "model").part(role).length == 2048
    assert max(error for _, error in compare(tmp_path / "model", sources)) < 1e-4


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([1, 64, 128]), st.floats(1e-4, 1e3))
def test_int8_pairs_cannot_saturate_and_stay_close(seed, block, size):
    weight = (np.random.default_rng(seed).standard_t(3, (8, 128)) * size).astype(np.float32)
    integers, scales = quantise(weight, block)
    assert np.abs(integers.astype(int).reshape(-1, 2, 8).sum(1)).max() * 255 < 2**15
    restored = ((integers * scales).T.reshape(-1, block) @ rotation(block).T).reshape(weight.shape)
    assert np.linalg.norm(restored - weight) < 0.05 * np.linalg.norm(weight)
