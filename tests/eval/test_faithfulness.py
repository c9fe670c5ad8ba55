import json

import pytest
from click.testing import CliRunner

from qss_eval.cli import main
from qss_eval.faithfulness import measure_faithfulness
from qss_eval.judge import Judge
from qss_eval.novelty import Vocabulary
from qss_eval.predictions import read_predictions
from qss_eval.premises import Premises
from qss_runtime import ModelError, Turn


@pytest.mark.parametrize(
    ("source", "text", "new"),
    [
        ("Northgate quoted 5094 pounds", "Northgate's quote was 5,094.", []),
        ("Northgate quoted 5094 pounds", "Norgate quoted 1594.", ["Norgate", "1594"]),
        ("it costs twelve fifty or twenty five", "However, it costs 12.50 or 25.", []),
        ("one hundred and five, two point five", "It is 105 or 2.5, not 205.", ["205"]),
        ("we need 3 rooms", "They need three rooms, not four.", ["four"]),
        ("the remote has buttons", "Finally, they chose a Button in Leeds.", ["Leeds"]),
    ],
)
def test_new_names_and_numbers(source, text, new):
    assert Vocabulary([source]).new_in(text) == new


def test_premises_find_the_sentence_in_a_long_span():
    filler = [
        Turn("Chair", f"Item {number} of the agenda was noted without comment.") for number in range(300)
    ]
    turns = [*filler[:200], Turn("Treasurer", "The boiler is leaking."), *filler[200:]]
    premises = Premises(turns).for_sentence("The Treasurer reported a leaking boiler.")
    assert premises[0] == "Treasurer said: The boiler is leaking."
    assert "The boiler is leaking." in premises[1]
    assert all(len(premise.split()) < 200 for premise in premises)


def test_each_kind_of_fault_is_counted(qmsum, save):
    good = {
        "query": "Who prints the posters?",
        "summary": "The Secretary will print the posters.",
        "turns": [[3, 3]],
        "evidence": [{"sentence": 0, "turn": 3, "quote": "print the posters"}],
    }
    bad = {
        "query": "What did the roof cost?",
        "summary": "It cost 1594 pounds. The work waits.",
        "turns": [[0, 1]],
        "evidence": [{"sentence": 0, "turn": 1, "quote": "the quote rose"}],
    }
    path = save({"source": "moved/ES1000a.json", "pairs": [good, bad, good | {"query": "Who prints them?"}]})
    arguments = ["faithfulness", str(path), "--no-judge", "--json"]
    assert "--sources" in CliRunner().invoke(main, arguments).stderr
    result = CliRunner().invoke(main, [*arguments, "--sources", str(qmsum)])
    assert [(fault["kind"], fault["text"]) for fault in json.loads(result.stdout)["faults"]] == [
        ("new name or number", "1594"),
        ("false quote", "the quote rose"),
        ("sentence without evidence", "The work waits."),
        ("duplicate pair", "Who prints them?"),
    ]


def test_raw_pairs_are_judged_against_their_own_span(qmsum, save):
    def judge(pairs):
        return [(float(sentence in premise), float("not" in sentence)) for premise, sentence in pairs]

    summary = "I will print the posters. The fair is not moving. I will ask Northgate for a second quote."
    pairs = [{"query": "What next?", "summary": summary, "turns": [[2, 3]]}]
    predictions = read_predictions(save({"meeting": "ES1000a", "pairs": pairs}))
    result = measure_faithfulness(predictions, judge=judge, sources=qmsum)
    assert [item.verdict for item in result.judgements] == ["supported", "contradicted", "unsupported"]
    counts = measure_faithfulness(predictions, judge=judge, sources=qmsum, sample=2).counts()
    assert (counts["sentences"], counts["judged"]) == (3, 2)


def save_classifier(folder, labels):
    """A classifier whose probabilities are 0.2, 0.7 and 0.1 for any input."""
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    sizes = {"hidden_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1, "intermediate_size": 8}
    model = BertForSequenceClassification(BertConfig(vocab_size=8, id2label=dict(enumerate(labels)), **sizes))
    model.classifier.weight.data.zero_()
    model.classifier.bias.data = torch.tensor([0.2, 0.7, 0.1]).log()
    model.save_pretrained(folder)
    BertTokenizer().save_pretrained(folder)
    return folder


def test_the_judge_reads_its_labels_from_the_model(tmp_path):
    judge = Judge(save_classifier(tmp_path / "nli", ["CONTRADICTION", "ENTAILMENT", "NEUTRAL"]))
    assert judge([("word " * 900, "A sentence."), ("word", "Another.")]) == [pytest.approx((0.7, 0.2))] * 2
    with pytest.raises(ModelError, match="no entailment"):
        Judge(save_classifier(tmp_path / "other", ["good", "bad", "fair"]))
