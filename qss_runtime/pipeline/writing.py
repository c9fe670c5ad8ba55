"""The four orders, and the whole-document method, as passes of a generator over drafts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from qss_runtime.allocate import shares
from qss_runtime.errors import ModelError
from qss_runtime.generate.generator import Generator, Output, Report, Source, Task, within
from qss_runtime.model.folder import Model
from qss_runtime.pipeline.job import Draft
from qss_runtime.request import Options, Order

QUERY_AND_SUMMARY = Task("query+summary", parts=2, summary_part=1)
SUMMARY_AND_QUERY = Task("summary+query", parts=2, summary_part=0)
ANSWER = Task("summary|query", summary_part=0)
QUESTION = Task("question", parts=3, most=80, streams=False)
_QUERIES = Task("queries", most=512, streams=False)
_QUERY = tuple(Task(name, most=64, streams=False) for name in ("query", QUERY_AND_SUMMARY.name))
_SUMMARY = replace(SUMMARY_AND_QUERY, parts=1, streams=False)
_PASSES: dict[Order, list[tuple[Task, ...]]] = {  # for each pass, the tasks that can serve
    "query+summary": [(QUERY_AND_SUMMARY,)],
    "summary+query": [(SUMMARY_AND_QUERY,)],
    "query-summary": [_QUERY, (ANSWER,)],
    "summary-query": [(_SUMMARY,), (Task("query|summary", most=64),)],
}
_BEAMS = 2
_QUESTION_BEAMS = 2

Finished = Iterator[Draft | None]
"""Drafts as they are finished, and None at the end of each wave."""


class Writer:
    """A model's generators. Any query generator writes the queries that have a pass of their own."""

    def __init__(self, model: Model) -> None:
        self._model = model
        roles = [role for role, part in model.manifest.parts.items() if part.decoder]
        self._generators = {role: Generator(model, role) for role in roles}

    def suggest(self, drafts: Sequence[Draft], options: Options, report: Report) -> Finished:
        if options.spans == "whole":
            self._list_queries(drafts, options, within(report, 0, 0.2))
            return self._fill((ANSWER,), drafts, options, within(report, 0.2, 1))
        *first, last = _PASSES[options.order or self._usual_order()]
        for tasks in first:
            list(self._fill(tasks, drafts, options, within(report, 0, 0.5)))
        return self._fill(last, drafts, options, within(report, 0.5 * len(first), 1))

    def answer(self, drafts: Sequence[Draft], options: Options, report: Report) -> Finished:
        return self._fill((ANSWER,), drafts, replace(options, fusion=options.fusion or "plain"), report)

    def questions(self, drafts: Sequence[Draft], options: Options, report: Report) -> list[list[Output]]:
        """Headings and questions for each draft's checked summary, if the model can write them."""
        outputs: list[list[Output]] = [[] for _ in drafts]
        if found := self._find((QUESTION,)):
            summaries = self._model.vocabulary(found[0]).encode_all(
                ["".join(f" {each.as_reported}" for each in draft.sentences) for draft in drafts]
            )
            beams = _QUESTION_BEAMS // 2 if options.fast else _QUESTION_BEAMS
            written = self._generators[found[0]].write(
                QUESTION, [Source(each) for each in summaries], "plain", beams, report, _documents(drafts)
            )
            for number, each in filter(None, written):
                outputs[number] = each
        return outputs

    def _usual_order(self) -> Order:
        one_pass: list[Order] = (
            [] if "query_generator" in self._generators else ["summary+query", "query+summary"]
        )
        return next((order for order in one_pass if self._find(_PASSES[order][0])), "query-summary")

    def _fill(
        self, tasks: Sequence[Task], drafts: Sequence[Draft], options: Options, report: Report
    ) -> Finished:
        role, task = self._require(tasks)
        prefixes = [{"summary|query": d.query, "query|summary": next(iter(d.candidates), "")} for d in drafts]
        sources = [self._source(role, d, p.get(task.name, "")) for d, p in zip(drafts, prefixes, strict=True)]
        for finished in self._write(role, task, sources, options, report, _documents(drafts)):
            if finished is None:
                yield None
                continue
            draft, outputs = drafts[finished[0]], finished[1]
            for part in range(task.parts):
                if part == task.summary_part:
                    draft.candidates = [output.parts[part] for output in outputs]
                else:
                    draft.query = outputs[0].parts[part]
            yield draft

    def _list_queries(self, drafts: Sequence[Draft], options: Options, report: Report) -> None:
        """Write a document's K queries in one pass. Any that repeat or do not fit come from uniform spans."""
        role, task = self._require((_QUERIES,))
        groups = [[d for d in drafts if d.job is job] for job in dict.fromkeys(draft.job for draft in drafts)]
        sources = [
            replace(self._source(role, group[0], str(len(group))), parts=len(group)) for group in groups
        ]
        missing = []
        for number, outputs in filter(None, self._write(role, task, sources, options, report, len(groups))):
            group, listed = groups[number], outputs[0].parts
            queries = list(dict.fromkeys(listed if len(listed) == len(group) else listed[:-1]))
            for draft, query in zip(group, queries, strict=False):
                draft.query = query
            if rest := group[len(queries) :]:
                meeting = rest[0].job.meeting
                units = shares.Units(meeting, meeting.tokens(self._model.vocabulary(role)).sizes, len(group))
                spans = shares.uniform(units, len(group))[len(queries) :]
                missing += [(d, Draft(d.job, span)) for d, span in zip(rest, spans, strict=True)]
        if missing:
            tasks = _QUERY if self._find(_QUERY) else (task,)
            list(self._fill(tasks, [part for _, part in missing], options, within(report, 1, 1)))
        for draft, part in missing:
            draft.query = part.query

    def _write(
        self, role: str, task: Task, sources: list[Source], options: Options, report: Report, documents: int
    ) -> Iterator[tuple[int, list[Output]] | None]:
        fusion = options.fusion or ("plain" if options.fast else "centre")
        beams = options.beams or (1 if options.fast else _BEAMS)
        return self._generators[role].write(task, sources, fusion, beams, report, documents)

    def _source(self, role: str, draft: Draft, prefix: str) -> Source:
        return Source(draft.job.meeting.tokens(self._model.vocabulary(role)).of(draft.span.tolist()), prefix)

    def _find(self, tasks: Sequence[Task]) -> tuple[str, Task] | None:
        summarises = 0 <= tasks[0].summary_part < tasks[0].parts
        roles = list(self._generators) if summarises else reversed(self._generators)
        return next(
            ((role, task) for role in roles for task in tasks if task.name in self._generators[role]), None
        )

    def _require(self, tasks: Sequence[Task]) -> tuple[str, Task]:
        if found := self._find(tasks):
            return found
        able = ", ".join(task for each in self._generators.values() for task in each.decoder.openings)
        raise ModelError(
            f"this model cannot do the task {tasks[0].name}, only {able}: choose another --order or --spans, "
            "or export it with a generator that can"
        )


def _documents(drafts: Sequence[Draft]) -> int:
    return len({draft.job for draft in drafts})
