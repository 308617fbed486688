"""`gdlc report`."""

from typing import Any

import click

from gdl.cli.data_options import data_options, jobs_option, seed_option, split_option
from gdl.cli.messages import say
from gdl.errors import MatchLimitError
from gdl.runtime.files import require_writable, write_text


@click.command()
@click.argument("model_file", metavar="MODEL", type=click.Path())
@click.argument("source", metavar="DATA", type=click.Path())
@click.option("-o", "--output", required=True, metavar="FILE.html", type=click.Path(dir_okay=False))
@click.option(
    "--max-items",
    type=click.IntRange(min=0),
    help="How many predictions to list, held-out ones first.  [default: as many as fit in 3 MB]",
)
@data_options
@split_option
@seed_option
@jobs_option
def command(
    model_file: str,
    source: str,
    output: str,
    max_items: int | None,
    read: dict[str, Any],
    split: str | None,
    seed: int,
    jobs: int | None,
) -> None:
    """Draw a model and its predictions in one HTML file, which works offline.

    On the data that the model was learned from, the scores are those of its test items.
    """
    from gdl.models.model import load_model
    from gdl.readers.load import load_for
    from gdl.render.report import report

    require_writable(output, model_file, source)
    model = load_model(model_file)
    data = load_for(source, model.tree, **read)
    html, unknown = report(
        model, data if split is None else data.split(split, seed), max_items=max_items, jobs=jobs
    )
    write_text(output, html)
    say(f"wrote {output}")
    if unknown:
        raise MatchLimitError(
            f"matching reached its work limit on {unknown:,} {model.task}s; the report marks them"
        )
