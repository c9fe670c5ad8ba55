"""Prometheus metrics. No label holds anything that a client wrote."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320, 640)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("qss_requests", "HTTP requests", ["route", "status"], registry=registry)
        self.jobs = Counter("qss_jobs", "Jobs, by how they ended", ["outcome"], registry=registry)
        self.waiting = Gauge("qss_jobs_waiting", "Jobs that wait for the model", registry=registry)
        self.running = Gauge("qss_jobs_running", "Jobs in the running batch", registry=registry)
        self.wait_seconds = Histogram(
            "qss_wait_seconds", "A job's time in the queue", buckets=_SECONDS, registry=registry
        )
        self.batch_seconds = Histogram(
            "qss_batch_seconds", "A batch's time in the model", buckets=_SECONDS, registry=registry
        )
