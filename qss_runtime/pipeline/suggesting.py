"""Suggestions: allocate spans, summarise and check each, then head it and ask what it answers."""

from collections.abc import Sequence

from qss_runtime.allocate.plan import allocate, filter_overlap
from qss_runtime.allocate.turn_filter import run_filter
from qss_runtime.generate.generator import Output, Report, within
from qss_runtime.ground.questions import choose_heading, choose_question, is_sound, key_phrase
from qss_runtime.meeting import Span
from qss_runtime.pipeline.batch import Batch
from qss_runtime.pipeline.job import Draft, Job

_FILTERED, _WRITTEN = 0.2, 0.95


def suggest(batch: Batch, jobs: Sequence[Job], report: Report) -> None:
    """Fill each job's `suggested`. Unless something must come before them, send the pairs too."""
    options, overlap = batch.options, filter_overlap(batch.options)
    if overlap is not None:
        report("filtering", 0)
        meetings = [job.meeting for job in jobs if not job.request.spans]
        run_filter(batch.model, meetings, overlap, lambda share: report("filtering", _FILTERED * share))
    batch.load_ahead(naming=True)
    report("allocating", 0)
    drafts = [batch.draft(job, span) for job in jobs for span in _spans(batch, job)]
    finished = batch.writer.suggest(
        drafts, options, within(report, 0 if overlap is None else _FILTERED, _WRITTEN)
    )
    for group in batch.checked(drafts, finished):
        if options.raw:
            for draft in group:
                _keep(draft)
            continue
        offers = batch.writer.questions(group, options, lambda *_: batch.report("naming"))
        for draft, outputs in zip(group, offers, strict=True):
            if draft.sentences and not draft.repeats(draft.job.suggested):
                # A method that was chosen by name is wanted for its own queries.
                _name(draft, outputs, keep_query=bool(options.order) or options.spans == "whole")
                _keep(draft)
    for job in jobs:
        if job.request.k and len(job.suggested) < job.request.k:
            job.note(f"The text has enough for {len(job.suggested)} of the {job.request.k} pairs asked for.")


def _spans(batch: Batch, job: Job) -> list[Span]:
    if job.request.spans:
        return [job.meeting.span_of(ranges) for ranges in job.request.spans]
    return allocate(job.meeting, batch.sizes(job), job.request.k, batch.options)


def _name(draft: Draft, outputs: Sequence[Output], *, keep_query: bool) -> None:
    facts, earlier = draft.job.prepared.facts, [other.query for other in draft.job.suggested]
    own = draft.query if is_sound(draft.query, facts) and draft.query not in earlier else None
    written = choose_question(outputs, draft.query, [each.text for each in draft.sentences], earlier, facts)
    question = (own or written) if keep_query else (written or own)
    heading = choose_heading(outputs, draft.query, draft.summary, draft.passage, facts)
    draft.topic = heading or key_phrase(draft.summary, question or "", draft.passage, facts)
    draft.query = question or f"What are the main points on “{draft.topic}”?"


def _keep(draft: Draft) -> None:
    job = draft.job
    job.suggested.append(draft)
    if not job.request.questions and not job.request.overview:
        job.hand_over(draft)
