"""The order of a batch's work."""

from qss_runtime.ask.overview import OVERVIEW
from qss_runtime.generate.generator import within
from qss_runtime.pipeline.asking import about_all, ask, kinds_of
from qss_runtime.pipeline.batch import Batch
from qss_runtime.pipeline.job import Job
from qss_runtime.pipeline.suggesting import suggest

_SUGGESTING_SHARE = 0.8
_REMEMBERED_PLANS = 4


def run(batch: Batch) -> None:
    batch.report("loading")
    for job in batch.jobs:
        for oldest in list(job.prepared.main_points)[:-_REMEMBERED_PLANS]:
            del job.prepared.main_points[oldest]
    asking = [job for job in batch.jobs if job.request.questions]
    touring = [job for job in batch.jobs if not job.request.questions or _lacks_main_points(job)]
    middle = 0.0 if not touring else _SUGGESTING_SHARE if asking else 1.0
    if touring:
        suggest(batch, touring, within(batch.report, 0, middle))
    for job in touring:
        job.prepared.main_points[job.plan] = [draft.main_point for draft in job.suggested]
    for job in batch.jobs:
        if job.request.overview:
            job.overview = [
                about_all(job, [kind], question).pair() for kind, (_, question) in OVERVIEW.items()
            ]
            for pair in job.overview:
                job.send(pair)
            for draft in [] if job.request.questions else job.suggested:
                job.hand_over(draft)
    if asking:
        ask(batch, asking, within(batch.report, middle, 1))
    batch.report("done", 1)


def _lacks_main_points(job: Job) -> bool:
    """A summary of the whole meeting is made from the suggestions, once."""
    wanted = job.request.overview or any("summary" in kinds_of(job, each) for each in job.request.questions)
    return wanted and job.plan not in job.prepared.main_points
