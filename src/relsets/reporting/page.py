"""The report: one HTML page that requests no other resource."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
lazy import vl_convert

from relsets.errors import InputError
from relsets.history.data_directory import ensure_data_directory, write_atomically
from relsets.history.store import open_views
from relsets.reporting.drift_queries import validate_set_names
from relsets.reporting.sections import Section, read_sections
lazy from relsets.reporting import set_chart

TEMPLATE_DIRECTORY = Path(__file__).parent
MAX_UNPAGED_SETS = 6  # with more, a set's section is shown only when a link selects it
# The overview has a card for each set whose newest observation alerted, within these limits.
MIN_ALERT_CARDS, MAX_ALERT_CARDS = 3, 8


def get_report_path() -> Path:
    return ensure_data_directory() / "report.html"


def write_report(set_names: Sequence[str] = (), output: Path | None = None) -> Path:
    if set_names:
        validate_set_names(set_names)
    path = output or get_report_path()
    page = render_report(list(set_names))
    try:
        write_atomically(path, page)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None
    return path


def render_report(set_names: list[str]) -> str:
    with open_views():  # its queries then share one database
        sections = read_sections(set_names)
    current = [section for section in sections if section.is_current]
    has_charts = any(section.chart for section in sections)
    script = _read_chart_script() if has_charts else ""
    return (
        _create_environment()
        .get_template("page.html")
        .render(
            written_at=datetime.now().astimezone(),
            status_counts=Counter(section.newest["status"] for section in current).items(),
            alerted_sets=_select_alerted_sets(sections if set_names else current),
            current_sets=current,
            other_sets=[section for section in sections if not section.is_current],
            is_paged=len(sections) > MAX_UNPAGED_SETS,
            chart_settings=_read_chart_settings() if has_charts else None,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


@cache
def _create_environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATE_DIRECTORY),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def _select_alerted_sets(sections: Sequence[Section]) -> list[Section]:
    alerted = sorted(
        (section for section in sections if section.alerts),
        key=lambda section: (section.alerts[0]["as_of"], section.alerts[0]["surge_score"]),
        reverse=True,
    )
    new_count = sum(section.newest["is_alert"] for section in alerted)
    return alerted[: min(max(new_count, MIN_ALERT_CARDS), MAX_ALERT_CARDS)]


def _read_chart_settings() -> Any:
    """The cache saves the import of altair, which takes half a second."""
    modules = [TEMPLATE_DIRECTORY / "set_chart.py", TEMPLATE_DIRECTORY.parent / "charts/theme.py"]
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, modules))).hexdigest()[:16]
    name = f"settings_{version('altair')}_{digest}.json"
    return json.loads(_read_cached_text(name, lambda: json.dumps(set_chart.build_settings())))


def _read_chart_script() -> str:
    """Return Vega-Lite and page.js. Bundling the former takes seconds."""
    bundle = _read_cached_text(
        f"vega_{version('vl-convert-python')}.js",
        lambda: vl_convert.javascript_bundle(),  # type: ignore[call-arg]
    )
    return f"{bundle}\n{(TEMPLATE_DIRECTORY / 'page.js').read_text()}"


def _read_cached_text(name: str, build_text: Callable[[], str]) -> str:
    path = ensure_data_directory("cache", "charts") / name
    if not path.exists():
        write_atomically(path, build_text())
    return path.read_text()
