"""The rows of the two tables in Hattori, Ma and Okazaki's paper, and the settings that reproduce them."""

from dataclasses import dataclass

from qss_eval.running import Setting
from qss_runtime.request import Options, Order, Spans


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """`published` is in the order of `report.COLUMNS`; whole-document methods have no Span-F1."""

    name: str
    label: str
    setting: Setting
    published: tuple[float | None, ...]
    led: bool = False


def _setting(spans: Spans = "uniform", order: Order = "query-summary", *, gold: bool = False) -> Setting:
    return Setting(
        options=Options(spans=spans, order=order, fusion="all", beams=4, raw=True), gold_spans=gold
    )


_UNIFORM = Row(
    name="uniform",
    label="uniform spans, SegEnc, query→summary",
    setting=_setting(),
    published=(33.55, 0.40, 0.60, 31.11, 11.96, 29.12, 32.13, 8.84, 28.13),
)

TABLES = {
    "Span methods and query generators": (
        Row(
            name="whole-led",
            label="whole document, LED",
            setting=_setting("whole"),
            published=(None, 0.28, 0.39, 29.47, 9.83, 28.08, 30.91, 8.10, 27.16),
            led=True,
        ),
        Row(
            name="whole",
            label="whole document, SegEnc",
            setting=_setting("whole"),
            published=(None, 0.54, 0.88, 32.05, 11.78, 29.85, 31.91, 8.53, 27.79),
        ),
        Row(
            name="uniform-led",
            label="uniform spans, LED",
            setting=_setting(),
            published=(33.55, 0.35, 0.53, 30.05, 10.66, 28.93, 32.23, 8.85, 28.22),
            led=True,
        ),
        _UNIFORM,
        Row(
            name="filtered",
            label="uniform spans with the filter",
            setting=_setting("filtered"),
            published=(34.22, 0.38, 0.57, 31.46, 12.80, 29.84, 32.77, 9.18, 28.72),
        ),
        Row(
            name="gold",
            label="gold spans",
            setting=_setting(gold=True),
            published=(100, 0.41, 0.61, 35.38, 15.29, 32.83, 37.43, 13.32, 32.64),
        ),
    ),
    "Orders of generation": (
        _UNIFORM,
        Row(
            name="summary-query",
            label="uniform spans, summary→query",
            setting=_setting(order="summary-query"),
            published=(33.55, 0.45, 0.67, 31.56, 12.18, 29.48, 32.11, 8.84, 28.00),
        ),
        Row(
            name="query+summary",
            label="uniform spans, query+summary",
            setting=_setting(order="query+summary"),
            published=(33.55, 0.38, 0.56, 32.10, 12.81, 30.57, 31.80, 8.69, 27.81),
        ),
        Row(
            name="summary+query",
            label="uniform spans, summary+query",
            setting=_setting(order="summary+query"),
            published=(33.55, 0.44, 0.66, 31.13, 11.78, 29.18, 32.39, 9.01, 28.18),
        ),
    ),
}

ROWS = {row.name: row for rows in TABLES.values() for row in rows}
