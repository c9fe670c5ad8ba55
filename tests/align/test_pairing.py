"""Made-up minutes whose right alignment is written beside each sentence.

In `minutes/`, `# Role` begins a speech. Each sentence follows the number of its exchange, counted through the
file, or 0 for neither question nor answer, or ? for a question that goes unanswered.
"""

from pathlib import Path

import pytest

from qss_runtime.align import align

MINUTES = sorted(Path(__file__).with_name("minutes").glob("*.txt"))


def load(path):
    rows, labels = [], []
    for line in path.read_text(encoding="utf-8").splitlines():
        label, text = line.split(" ", 1)
        if label == "#":
            speaker = text
        else:
            rows.append({"Speaker": speaker, "Utterance": text})
            labels.append(label)
    return rows, labels


def labels_of(alignment):
    labels = ["0"] * len(alignment.rows)
    number = 0
    for exchange in alignment.exchanges:
        number += bool(exchange.answers)
        for passage in (exchange.question, *exchange.answers):
            for row in passage.rows:
                labels[row] = str(number) if exchange.answers else "?"
    return labels


def qaids(text, **options):
    return [row["QAID"] for row in align(text, **options).rows]


@pytest.mark.parametrize("path", MINUTES, ids=lambda path: path.stem)
def test_every_sentence_is_in_the_right_exchange(path):
    rows, labels = load(path)
    alignment = align(rows)
    assert alignment.language == path.stem[:2]
    assert labels_of(alignment) == labels


@pytest.mark.parametrize("path", MINUTES, ids=lambda path: path.stem)
def test_rows_carry_the_same_pairs_as_the_exchanges(path):
    rows, labels = load(path)
    keys = [(row["QuestionerID"], row["QAID"]) if row["QAID"] else None for row in align(rows).rows]
    assert [key is None for key in keys] == [label in "0?" for label in labels]
    pairs = {(key, label) for key, label in zip(keys, labels, strict=True) if key}
    assert len(pairs) == len(set(keys) - {None}) == len(set(labels) - {"0", "?"})


@pytest.mark.parametrize("path", MINUTES, ids=lambda path: path.stem)
def test_plain_minutes_give_the_same_as_rows(path):
    rows, labels = load(path)
    text = ""
    for before, row in zip([{}, *rows], rows, strict=False):
        is_new = before.get("Speaker") != row["Speaker"]
        text += f"\n{row['Speaker']}: {row['Utterance']}" if is_new else f" {row['Utterance']}"
    assert labels_of(align(text.strip())) == labels


@pytest.mark.parametrize(
    ("name", "topics"),
    [
        (
            "ja_assembly",
            ["図書館の開館時間", "避難所の備蓄", "堤防の補修", "市営駐車場の料金", "山間部の移動手段"],
        ),
        ("en_council", ["Footbridge", "Library", "Parking contract", "Missed collections"]),
    ],
)
def test_topics(name, topics):
    rows, _ = load(MINUTES[0].with_stem(name))
    assert [exchange.topic for exchange in align(rows).exchanges] == topics


def test_one_question_has_answers_from_two_officials():
    last = align(load(MINUTES[0].with_stem("ja_assembly"))[0]).exchanges[-1]
    assert [answer.speaker for answer in last.answers] == ["市長", "建設局長"]


def test_the_announced_number_finds_an_answer_with_a_weak_opening():
    text = (
        "議員: 保育所の増設について見解を伺います。次に、除雪の体制について見解を伺います。\n"
        "総務局長: 二点のご質問にお答えいたします。保育所についてでございますが、二カ所増やします。"
        "また、冬の道路については、業者と協定を結びます。"
    )
    assert qaids(text) == [1, 2, 0, 1, 2]
    assert qaids(text, use_count=False) == [1, 0, 0, 1, 1]


def test_order_decides_when_the_words_do_not():
    text = (
        "Member: First, is the harbour safe? Second, is the budget balanced? Third, is the school full?\n"
        "Mayor: Yes, entirely. Second, it is. Finally, not yet."
    )
    assert qaids(text) == [1, 2, 3, 1, 2, 3]


def test_a_question_goes_to_the_official_that_it_names():
    text = (
        "Member: Can the Treasurer say why reserves fell? Next, can the Fire Chief explain the delays?\n"
        "Fire Chief: Two stations were shut.\nTreasurer: We paid for the flood."
    )
    assert qaids(text) == [1, 2, 2, 1]


def test_a_speech_and_a_reply_may_be_interrupted():
    text = (
        "Member: The pier is rotting.\nChair: Order, order.\n"
        "Member: When will the pier be mended? Second, will the museum reopen?\n"
        "Mayor: The pier will be mended in May.\nMember: And you have forgotten the museum.\n"
        "Mayor: The museum reopens in June."
    )
    assert qaids(text) == [1, 0, 1, 2, 1, 0, 2]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Will the bypass go ahead?", "Thank you, the work starts in May."),
        ("Thank you, Chair, I would like to know when the pool opens.", "It opens in May."),
        ("Would you like to respond to the auditor's criticism?", "Officers will deal with the backlog."),
        ("Is the floor price too low?", "No."),
    ],
)
def test_substance_is_not_taken_for_a_formality(question, answer):
    assert qaids(f"Member: {question}\nMayor: {answer}") == [1, 1]


def test_a_long_opening_statement_is_not_part_of_the_first_question():
    statement = " ".join(f"Our party won district {number} by a wide margin." for number in range(22))
    text = (
        f"Member: {statement} The ferry is late. The ferry is dirty. Will you replace the ferry?\n"
        "Mayor: We have ordered a ferry."
    )
    assert qaids(text) == [0] * 22 + [1] * 4
