"""The command that serves the deployments."""

from typing import Annotated

from relsets.cli.output import FLATTEN_OPTIONS, get_given_options
lazy from relsets.deployments.serving import serve_deployments
lazy from relsets.options.serve import ServeOptions


def serve(
    watchlist: str | None = None,
    /,
    *,
    options: Annotated[ServeOptions | None, FLATTEN_OPTIONS] = None,
) -> None:
    """Track a watchlist every night, and offer the other jobs as forms in the Prefect UI.

    Example: `relsets serve watchlist.toml --cron "30 2 * * *" --timezone Europe/Paris`

    Parameters
    ----------
    watchlist
        By default, watchlist.toml in the home directory, which starts as a copy of the example.
    """
    serve_deployments(watchlist, ServeOptions.validate_options(get_given_options(options)))
