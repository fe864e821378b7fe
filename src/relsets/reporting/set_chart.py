"""The chart of one set: its alerts, its story counts and a heat map of its terms, on one axis.

Every set shares the specification. page.js adds a set's data and the available width, so the cost
of writing the report does not grow with the number of charts.
"""

from typing import Any, Literal

import altair as alt

from relsets.charts.theme import THEME

type Measure = Literal["share", "rank"]

STATUS_COLOURS = frozendict(
    alert="#c0311f",
    ongoing="#eba296",
    normal="#9db4cc",
    first="#9db4cc",
    untested="#c9ced6",
    changed="#c9ced6",
    thin="#e2a72e",
    degraded="#e2a72e",
    missed="#e2a72e",
    failed="#6b2d90",
)
LABEL_WIDTH = 92
VOLUME_HEIGHT, ROW_HEIGHT = 70, 18
HEAT_COLOURS = ("#e4eef7", "#08407e")
UNKNOWN_SHARE_COLOUR = "#e3e3e3"


def build_settings() -> dict[str, Any]:
    """Return what page.js needs to draw any set."""
    specifications = {"share": build_specification("share"), "rank": build_specification("rank")}
    return {"specifications": specifications, "labelWidth": LABEL_WIDTH}


def build_specification(measure: Measure) -> dict[str, Any]:
    """Return Vega-Lite that reads the datasets `observations` and `cells`."""
    chart = alt.vconcat(_build_volume_chart(), _build_heat_map(measure), spacing=6)
    specification = chart.resolve_scale(color="independent").to_dict(validate=False)
    axis = THEME["axis"] | {"labelFontSize": 12}
    return {**specification, "config": {**THEME, "padding": 2, "axis": axis}}


def _encode_time(axis: alt.Axis | None, field: str = "start") -> alt.X:
    scale = alt.Scale(domain=[0, alt.ExprRef("axisEnd")], nice=False)
    return alt.X(f"{field}:Q", scale=scale, axis=axis)


def _build_label_axis(**properties: Any) -> alt.Axis:
    return alt.Axis(
        title=None,
        minExtent=LABEL_WIDTH,
        maxExtent=LABEL_WIDTH,
        labelLimit=LABEL_WIDTH - 6,
        **properties,
    )


def _build_volume_chart() -> alt.LayerChart:
    scale = alt.Scale(domain=list(STATUS_COLOURS), range=list(STATUS_COLOURS.values()))
    base = alt.Chart(alt.NamedData("observations")).encode(
        color=alt.Color("status:N", scale=scale, legend=None),
        tooltip="description:N",
        description="description:N",
    )
    axis = _build_label_axis(tickCount=2, tickMinStep=1, labelExpr="datum.label + ' stories'")
    bars = base.mark_rect().encode(
        x=_encode_time(None), x2="end:Q", y=alt.Y("story_count:Q", axis=axis), y2=alt.datum(0)
    )
    centred = base.transform_calculate(centre="(datum.start + datum.end) / 2").encode(
        x=_encode_time(None, "centre")
    )
    gaps = centred.transform_filter("!datum.is_good").mark_square(size=45, opacity=1)
    alerts = centred.transform_filter("datum.href").mark_point(
        shape="triangle-down", size=230, filled=True, opacity=1
    )
    return alt.LayerChart(
        layer=[
            bars,
            gaps.encode(y=alt.value(VOLUME_HEIGHT - 3)),
            alerts.encode(y=alt.value(-11), href="href:N"),
        ],
        height=VOLUME_HEIGHT,
    )


def _build_heat_map(measure: Measure) -> alt.Chart:
    time_axis = alt.Axis(
        title=None,
        grid=False,
        ticks=True,
        values=alt.ExprRef("tickPositions"),
        labelExpr="tickLabels[datum.value]",
        labelOverlap="greedy",
        labelSeparation=8,
        labelFlush=False,
        labelAlign="left",
        labelBound=True,
    )
    if measure == "share":
        scale = alt.Scale(type="sqrt", domainMin=0, range=list(HEAT_COLOURS), interpolate="lab")
        title, number_format = "share of stories", ".0%"
    else:
        scale = alt.Scale(type="log", domainMin=1, range=list(HEAT_COLOURS[::-1]))
        title, number_format = "rank in the list", "d"
    legend = alt.Legend(
        title=title,
        format=number_format,
        orient="bottom",
        gradientThickness=8,
        offset=6,
        labelOverlap="greedy",
        labelSeparation=8,
    )
    colour = alt.Color("value:Q", scale=scale, legend=legend)
    chart: alt.Chart = (
        alt.Chart(alt.NamedData("cells"), height=alt.Step(ROW_HEIGHT))
        .mark_rect(invalid=None)
        .encode(
            x=_encode_time(time_axis),
            x2="end:Q",
            y=alt.Y(
                "term:N",
                sort=alt.EncodingSortField("row", op="min"),
                scale=alt.Scale(paddingInner=0.1),
                axis=_build_label_axis(),
            ),
            color=alt.when("datum.value === null")
            .then(alt.value(UNKNOWN_SHARE_COLOUR))
            .otherwise(colour),
            tooltip="description:N",
            description="description:N",
        )
    )
    return chart
