import json

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from qss_eval import metrics, queries
from qss_eval.cli import main
from qss_eval.scoring import score, summarise
from qss_runtime import InputError


def means(qmsum, *paths, **options):
    return {kind: estimate.mean for kind, estimate in score(qmsum, paths, **options).measures.items()}


@pytest.mark.parametrize(
    ("query", "content"),
    [
        ("Summarize the discussion about X", "X"),
        ("What did P think of X?", "P X?"),
        ("What did the team decide to do when discussing X?", "do X?"),
        ("How much is X?", "How much is X?"),
    ],
)
def test_schemas_are_stripped(query, content):
    assert queries.without_schema(query) == content


@pytest.mark.parametrize(
    ("query", "whole", "template"),
    [
        ("Why was the roof repair postponed?", True, False),
        ("According to the Chair, when is the fair?", True, False),
        ("What was said about the roof?", True, True),
        ("Summarize the discussion about the roof.", False, True),
        ("The roof of the library?", False, False),
        ("Why was the roof repair", False, False),
    ],
)
def test_kinds_of_query(query, whole, template):
    assert (queries.is_whole_question(query), queries.is_template(query)) == (whole, template)


def test_measures_worked_by_hand():
    assert metrics.distinct(["the roof cost", "The roof date"], 1) == 4 / 6
    assert metrics.distinct(["the roof cost", "The roof date"], 2) == 3 / 4
    assert metrics.turn_f1(((0, 3),), ((2, 3), (3, 3))) == [2 * 2 / 6]
    assert metrics.rouge("repairs the roof", "the roof repair") == pytest.approx([1, 1 / 2, 2 / 3])


def test_matching_is_the_best_overall_and_not_greedy():
    table = {("a", "x"): 0.9, ("a", "y"): 0.8, ("b", "x"): 0.7, ("b", "y"): 0.0}
    assert metrics.matched(lambda *key: [table[key]], "ab", "xy") == pytest.approx([75])


spans = st.lists(
    st.tuples(st.integers(0, 20), st.integers(0, 20)).map(lambda ends: (tuple(sorted(ends)),)),
    min_size=1,
    max_size=5,
)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(spans, spans)
def test_matching_ignores_order_and_side(gold, found):
    [value] = metrics.matched(metrics.turn_f1, gold, found)
    assert 0 <= value <= 100
    assert metrics.matched(metrics.turn_f1, found[::-1], gold) == pytest.approx([value])


def test_gold_scores_100_in_any_order_and_from_qss_run(qmsum, gold, save):
    found = means(qmsum, save({"source": "data\\ES1000a.json", "device": "cpu", "pairs": gold[::-1]}))
    assert [found[kind] for kind in ("span_f1", "query_rouge2", "summary_rougeLsum")] == [100] * 3


@pytest.mark.parametrize(("picks", "wanted"), [([0], 50), ([0, 1, 0, 1], 50), ([], 0)])
def test_a_pair_without_a_partner_scores_0(qmsum, gold, save, picks, wanted):
    found = means(qmsum, save({"meeting": "ES1000a", "pairs": [gold[pick] for pick in picks]}))
    assert found["span_f1"] == found["summary_rouge1"] == wanted


def test_answers_are_paired_in_order_and_a_declined_one_scores_0(qmsum, gold, save):
    record = {"meeting": "ES1000a", "setting": {"questions": "given"}}
    found = means(qmsum, save(record | {"pairs": [gold[0], gold[1] | {"summary": None}]}))
    assert found["summary_rouge1"] == found["declined"] == 50
    assert means(qmsum, save(record | {"pairs": gold[::-1]}))["span_f1"] == 0
    with pytest.raises(InputError, match="2 queries and 1 answers"):
        means(qmsum, save(record | {"pairs": gold[:1]}))


def test_runs_are_averaged_only_over_the_same_meetings(qmsum, gold, save):
    full = save({"meeting": "ES1000a", "pairs": gold}, name="a")
    half = save({"meeting": "ES1000a", "pairs": gold[:1]}, name="b")
    result = CliRunner().invoke(main, ["score", str(qmsum), str(full), str(half), "--mean", "--json"])
    assert json.loads(result.stdout)["measures"]["span_f1"]["mean"] == 75
    with pytest.raises(InputError, match="same meetings"):
        score(qmsum, [full, save({"meeting": "ES1000b", "pairs": gold})])


def test_the_interval_is_about_two_standard_errors_wide_each_side():
    estimate = summarise([{str(i): {"x": 100.0 * (i % 2)} for i in range(400)}]).measures["x"]
    assert (estimate.low, estimate.mean, estimate.high) == pytest.approx((45.1, 50, 54.9), abs=0.6)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no predictions"),
        (b"{", "line 1"),
        (b"\xff\xfe{\x00", "UTF-8"),
        (b'{"pairs": []}', "names no document"),
        (b'{"meeting": "ES1000a", "pairs": [{"query": "Why?"}]}', "summary"),
        (b'{"meeting": "gone", "pairs": []}', "does not hold gone.json"),
        (b'{"meeting": "ES1000a", "pairs": [], "format": 99}', "newer version"),
        (b'{"meeting": "ES1000a", "pairs": []}\n' * 2, "2 times"),
    ],
)
def test_bad_predictions_get_a_message(qmsum, tmp_path, content, message):
    (tmp_path / "bad").write_bytes(content)
    result = CliRunner().invoke(main, ["score", str(qmsum), str(tmp_path / "bad")])
    assert result.exit_code == 1
    assert message in result.stderr


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(qmsum, gold, save):
    path = save({"meeting": "ES1000a", "pairs": gold}, {"meeting": "Bed900", "pairs": gold[:1]})
    wanted = means(qmsum, path)
    path.write_text(path.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    assert means(qmsum, path) == wanted
