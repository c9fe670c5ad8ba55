"""The pipeline: allocate or locate spans, write, check, and hand over the pairs in order."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from qss_runtime.allocate.plan import allocate, filter_overlap, shortened
from qss_runtime.allocate.turn_filter import run_filter
from qss_runtime.ask import locate
from qss_runtime.ask.overview import OVERVIEW, Kind, gather, whole_meeting_kinds
from qss_runtime.ask.ranking import rank
from qss_runtime.generate.generator import Report
from qss_runtime.ground import questions
from qss_runtime.ground.checks import Case, Sentence, check, quoted
from qss_runtime.ground.evidence import excerpts_of
from qss_runtime.meeting import Span
from qss_runtime.model.folder import Model
from qss_runtime.pipeline.job import Draft, Job, Meter
from qss_runtime.pipeline.writing import Finished, Writer
from qss_runtime.request import Options
from qss_runtime.sentences import sentence_spans


class Pipeline:
    """One batch of jobs that share their options."""

    def __init__(self, model: Model, writer: Writer, jobs: Sequence[Job], options: Options) -> None:
        self._model, self._writer, self._jobs, self._options = model, writer, jobs, options
        self._meter = Meter(jobs)
        self._suggested: dict[Job, list[Draft]] = {job: [] for job in jobs}

    def run(self) -> None:
        self._meter.report("loading")
        asking = [job for job in self._jobs if job.request.questions]
        touring = [job for job in self._jobs if not job.request.questions or self._wants_summary(job)]
        middle = 0.0 if not touring else 0.8 if asking else 1.0
        if touring:
            self._suggest(touring, self._meter.between(0, middle))
        for job in self._jobs:
            if job.request.overview:
                job.overview = [
                    self._about_all(job, [kind], *names).pair() for kind, names in OVERVIEW.items()
                ]
                for pair in (*job.overview, *job.pairs):
                    job.send(pair)
        if asking:
            self._ask(asking, self._meter.between(middle, 1))
        self._meter.report("done", 1)

    def _suggest(self, jobs: Sequence[Job], report: Report) -> None:
        options, overlap = self._options, filter_overlap(self._options)
        given = [job for job in jobs if job.request.spans and not job.request.questions]
        if overlap is not None:
            meetings = [job.meeting for job in jobs if job not in given]
            report("filtering", 0)
            run_filter(self._model, meetings, overlap, lambda share: report("filtering", 0.2 * share))
        report("allocating", 0)
        drafts = [self._draft(job, span) for job in jobs for span in self._spans(job, job in given)]
        finished = self._writer.suggest(
            drafts, options, lambda stage, share: report(stage, 0.2 + 0.78 * share)
        )
        for group in self._checked(drafts, finished):
            if not options.raw:
                self._name(group)
            for draft in group:
                self._keep(draft)
        for job in jobs:
            if job.request.k and not job.request.questions and len(job.pairs) < job.request.k:
                job.note(f"The text has enough for {len(job.pairs)} of the {job.request.k} pairs asked for.")

    def _spans(self, job: Job, given: bool) -> list[Span]:
        if given:
            return [job.meeting.span_of(ranges) for ranges in job.request.spans]
        return allocate(job.meeting, self._sizes(job), job.request.k, self._options)

    def _draft(self, job: Job, span: Span, query: str = "") -> Draft:
        read = shortened(span, self._sizes(job))
        if len(read) < len(span):
            fix = "Topic spans" if self._options.spans == "whole" else "A larger K"
            job.note(
                f"A span was too long to read whole, so stretches from all over it were read. {fix} would read more."
            )
        return Draft(job, read, query)

    def _sizes(self, job: Job) -> np.typing.NDArray[np.int64]:
        return job.meeting.tokens(self._model.vocabulary("generator")).sizes

    def _checked(self, drafts: Sequence[Draft], finished: Finished) -> Iterator[list[Draft]]:
        """The drafts in order, with their sentences: a wave at a time or, unchecked, one at a time."""
        waiting, done = deque(drafts), set()
        for draft in finished:
            done.add(draft)
            if draft is None or self._options.raw:
                group = []
                while waiting and waiting[0] in done:
                    group.append(waiting.popleft())
                if group:
                    self._check(group)
                    yield group

    def _check(self, drafts: Sequence[Draft]) -> None:
        if self._options.raw:
            for draft in drafts:
                text = draft.candidates[0]
                draft.sentences = [Sentence(text[a:b], ()) for a, b in sentence_spans(text) or [(0, 0)]]
            return
        self._meter.report("checking")
        cases = [Case(draft.passage, draft.job.facts, draft.candidates) for draft in drafts]
        judge = None if self._options.fast else self._model
        for draft, kept in zip(
            drafts, check(judge, cases, lambda _: self._meter.report("checking")), strict=True
        ):
            draft.quoted = not any(sentence.written for sentence in kept)
            draft.sentences = quoted(draft.passage, draft.query) if draft.quoted else kept

    def _name(self, drafts: Sequence[Draft]) -> None:
        """Head each summary, and ask what it answers. A method that was chosen by name keeps its own query."""
        self._meter.report("naming")
        offers = self._writer.questions(drafts, self._options, lambda *_: self._meter.report("naming"))
        own_query = self._options.order is not None or self._options.spans == "whole"
        earlier = {job: [draft.query for draft in kept] for job, kept in self._suggested.items()}
        for draft, outputs in zip(drafts, offers, strict=True):
            job, summary = draft.job, draft.summary
            draft.topic = questions.choose_heading(outputs, summary, job.meeting, job.facts)
            written = questions.choose_question(outputs, summary, earlier[job], job.facts)
            usable = questions.is_sound(draft.query, job.facts) and draft.query not in earlier[job]
            first = draft.query if usable else None
            choices = (first, written) if own_query else (written, first)
            draft.query = next(filter(None, choices), f"{draft.topic}: what are the main points?")
            earlier[job].append(draft.query)

    def _keep(self, draft: Draft) -> None:
        job, kept = draft.job, self._suggested[draft.job]
        if not self._options.raw and (not draft.sentences or draft.repeats(kept)):
            return
        kept.append(draft)
        if not job.request.questions:
            job.pairs.append(draft.pair())
            if not job.request.overview:  # which comes first, and needs every pair
                job.send(job.pairs[-1])

    def _ask(self, jobs: Sequence[Job], report: Report) -> None:
        report("locating", 0)
        asked = [(job, question) for job in jobs for question in job.request.questions]
        seeking = [
            (job, question)
            for job, question in asked
            if not job.request.spans and not self._kinds(job, question)
        ]
        pairs = [(job.meeting, question) for job, question in seeking]
        rankings = rank(self._model, pairs, lambda share: report("locating", 0.3 * share)) if pairs else []
        found = dict(zip(seeking, rankings, strict=True))
        drafts, to_write = [], []
        for job in jobs:
            for number, question in enumerate(job.request.questions):
                if kinds := self._kinds(job, question):
                    drafts.append(self._about_all(job, kinds, OVERVIEW[kinds[0]][0], question))
                    continue
                ranking = found.get((job, question))
                span = (
                    locate.choose_span(ranking) if ranking else job.meeting.span_of(job.request.spans[number])
                )
                drafts.append(self._draft(job, span, question))
                if not ranking or self._options.raw or locate.is_discussed(question, ranking, job.meeting):
                    to_write.append(drafts[-1])
        waiting, unwritten = deque(drafts), set(to_write)
        answers = self._writer.answer(
            to_write, self._options, lambda stage, share: report(stage, 0.3 + 0.68 * share)
        )
        for group in self._checked(to_write, answers):
            unwritten -= set(group)
            self._hand_over(waiting, unwritten)
        self._hand_over(waiting, unwritten)

    @staticmethod
    def _hand_over(waiting: deque[Draft], unwritten: set[Draft]) -> None:
        while waiting and waiting[0] not in unwritten:
            draft = waiting.popleft()
            draft.job.pairs.append(draft.pair())
            draft.job.send(draft.job.pairs[-1])

    def _kinds(self, job: Job, question: str) -> list[Kind]:
        return [] if job.request.spans else whole_meeting_kinds(question)

    def _wants_summary(self, job: Job) -> bool:
        return job.request.overview or any(
            "summary" in self._kinds(job, each) for each in job.request.questions
        )

    def _about_all(self, job: Job, kinds: Sequence[Kind], topic: str, question: str) -> Draft:
        draft = Draft(job, job.meeting.whole, question, topic)
        if "summary" in kinds:
            parts = [each for each in self._suggested[job] if not each.quoted] or self._suggested[job]
            draft.sentences, draft.quoted = (
                [each.sentences[0] for each in parts],
                any(p.quoted for p in parts),
            )
            return draft
        draft.sentences, more = gather(kinds, excerpts_of(job.meeting, job.meeting.whole))
        draft.quoted = True
        if more:
            job.note(f"{topic}: the clearest are quoted, and {more} more are left out.")
        return draft
