"""Tiny random bases, and a toy task: each meeting is about a roof and a fair, in either order."""

import json

import pytest
import torch

import tiny
from qss_eval.qmsum import read_meetings

SMALL_TALK = "Good morning, it is a lovely day."
ITEMS = {
    "roof": (
        "Why was the roof repair postponed?",
        "The roof repair was postponed until spring because its quote came in too high.",
        ["The roof repair is postponed, because the quote was too high."] * 3,
    ),
    "fair": (
        "Where is the summer fair?",
        "The summer fair will open at noon in the library garden this year.",
        ["This year the summer fair is in the library garden at noon."] * 3,
    ),
}


def meeting(order):
    texts, queries = [], []
    for query, answer, said in (ITEMS[name] for name in order):
        span = [[str(len(texts)), str(len(texts) + len(said) - 1)]]
        queries.append({"query": query, "answer": answer, "relevant_text_span": span})
        texts += [*said, SMALL_TALK]
    turns = [{"speaker": ("Chair", "Clerk")[i % 2], "content": text} for i, text in enumerate(texts)]
    return {"meeting_transcripts": turns, "specific_query_list": queries}


@pytest.fixture(scope="session")
def toy_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    for name, order in (("first", ["roof", "fair"]), ("second", ["fair", "roof"])):
        (folder / f"{name}.json").write_text(json.dumps(meeting(order)))
    return folder


@pytest.fixture(scope="session")
def toy(toy_folder):
    return read_meetings(toy_folder)


@pytest.fixture(scope="session")
def bases(tmp_path_factory):
    """A folder for each family. BART and RoBERTa have few positions, so that repeating them matters."""
    root = tmp_path_factory.mktemp("bases")
    tiny.save("bart", root / "bart", max_position_embeddings=96, init_std=0.1, dropout=0.02)
    tiny.save("led", root / "led", init_std=0.1)
    tiny.save("roberta", root / "roberta", max_position_embeddings=34)
    tiny.save("longformer", root / "longformer")
    tiny.save("bert", root / "bert")
    return root


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """Threads only slow models this small."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)
