import json

import pytest

TURNS = [
    ("Chair", "Welcome. The roof repair is postponed until March because the quote rose to 5,094 pounds."),
    ("Treasurer", "We have twenty five volunteers. I will ask Northgate for a second quote."),
    ("Chair", "Next, the summer fair. It moves to the library garden."),
    ("Secretary", "I will print the posters."),
]
QUERIES = [
    ("Summarize the discussion about the roof repair.", "The roof repair was postponed.", [["0", "1"]]),
    ("What did the Chair think of the fair?", "The fair moves to the garden.", [["2", "3"]]),
]


@pytest.fixture
def qmsum(tmp_path):
    """A split of three meetings from two domains."""
    folder = tmp_path / "qmsum"
    folder.mkdir()
    for name, suffix in (("ES1000a", ""), ("ES1000b", ""), ("Bed900", " (lab)")):
        meeting = {
            "meeting_transcripts": [{"speaker": speaker, "content": text} for speaker, text in TURNS],
            "specific_query_list": [
                {"query": query + suffix, "answer": answer, "relevant_text_span": span}
                for query, answer, span in QUERIES
            ],
        }
        (folder / f"{name}.json").write_text(json.dumps(meeting))
    return folder


@pytest.fixture
def gold():
    return [{"query": query, "summary": answer, "turns": span} for query, answer, span in QUERIES]


@pytest.fixture
def save(tmp_path):
    def save(*records, name="run.jsonl"):
        path = tmp_path / name
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    return save
