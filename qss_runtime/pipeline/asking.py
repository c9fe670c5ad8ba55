"""The user's own questions: locate the passages and summarise them, or answer from the whole meeting."""

from collections import deque
from collections.abc import Sequence

from qss_runtime.ask.locate import choose_span, is_discussed, lacks_the_number, on_subject, seeks_a_fact
from qss_runtime.ask.overview import OVERVIEW, Kind, gather, whole_meeting_kinds
from qss_runtime.ask.ranking import best_excerpts, rank
from qss_runtime.generate.generator import Report, within
from qss_runtime.ground.checks import attributed, quoted
from qss_runtime.pipeline.batch import Batch
from qss_runtime.pipeline.job import Draft, Job

_LOCATED, _WRITTEN = 0.3, 0.95


def ask(batch: Batch, jobs: Sequence[Job], report: Report) -> None:
    report("locating", 0)
    asked = [(job, question) for job in jobs for question in job.request.questions]
    sought = [(job, q) for job, q in dict.fromkeys(asked) if not job.request.spans and not kinds_of(job, q)]
    found = rank(
        batch.model,
        [(job.meeting, q) for job, q in sought],
        lambda share: report("locating", _LOCATED * share),
    )
    rankings = dict(zip(sought, found, strict=True))
    waiting, to_write = deque[Draft](), []
    for job in jobs:
        for number, question in enumerate(job.request.questions):
            if kinds := kinds_of(job, question):
                waiting.append(about_all(job, kinds, question))
                continue
            ranking = rankings.get((job, question))
            span = choose_span(ranking) if ranking else job.meeting.span_of(job.request.spans[number])
            waiting.append(batch.draft(job, span, question))
            if not ranking or batch.options.raw or is_discussed(question, ranking, job.prepared.facts):
                to_write.append(waiting[-1])
    if to_write:
        batch.load_ahead(naming=False)
    unwritten = set(to_write)
    groups = batch.checked(
        to_write, batch.writer.answer(to_write, batch.options, within(report, _LOCATED, _WRITTEN))
    )
    while waiting:
        if waiting[0] in unwritten:
            group = next(groups)
            unwritten.difference_update(group)
            if not batch.options.raw:
                _come_to_the_point(batch, [draft for draft in group if seeks_a_fact(draft.query)])
        else:
            waiting[0].job.hand_over(waiting.popleft())


def _come_to_the_point(batch: Batch, drafts: Sequence[Draft]) -> None:
    """A summary often passes over the one fact that was asked for, so the best sentences on it come first."""
    asked = [(draft.passage.excerpts, draft.query) for draft in drafts]
    for draft, best in zip(
        drafts, best_excerpts(batch.model, asked, lambda _: batch.report("checking")), strict=True
    ):
        written = on_subject(draft.query, best, [each for each in draft.sentences if each.written])
        cited = {quote for sentence in written for quote in sentence.quotes}
        facts = draft.job.prepared.facts
        draft.quoted = not written
        if written:
            draft.sentences = [attributed(each, facts) for each in best if each not in cited] + written
        else:
            draft.sentences = quoted(draft.passage, best, draft.query)
        if lacks_the_number(draft.query, " ".join(q.quote for s in draft.sentences for q in s.quotes)):
            draft.sentences = []


def kinds_of(job: Job, question: str) -> list[Kind]:
    return [] if job.request.spans else whole_meeting_kinds(question)


def about_all(job: Job, kinds: Sequence[Kind], question: str) -> Draft:
    """The answer to a question about the whole meeting."""
    draft = Draft(job, job.meeting.whole, question, OVERVIEW[kinds[0]][0])
    if "summary" in kinds:
        draft.sentences = job.prepared.main_points[job.plan]
        draft.quoted = not job.request.options.raw and not any(each.written for each in draft.sentences)
        return draft
    draft.sentences, more = gather(kinds, job.prepared.excerpts)
    draft.quoted = True
    if more:
        job.note(f"{draft.topic}: the clearest are quoted, and {more} more are left out.")
    return draft
