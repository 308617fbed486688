"""`gdlc eval`."""

from typing import Any

import click

from gdl.cli.data_options import data_options, jobs_option, seed_option, split_option
from gdl.cli.messages import say
from gdl.cli.output import format_option, print_rows

_NOTES = {
    "all": "The model was not learned from this data, so every labelled item is scored.",
    "train": "The model was learned from all of this data, so these scores are not held out.",
}


@click.command()
@click.argument("model_file", metavar="MODEL", type=click.Path())
@click.argument("source", metavar="DATA", type=click.Path())
@click.option(
    "--hops",
    type=click.IntRange(0),
    default=2,
    show_default=True,
    help="The neighbourhood that sparsity is measured against, on node and edge tasks.",
)
@data_options
@split_option
@seed_option
@jobs_option
@format_option
def command(
    model_file: str,
    source: str,
    hops: int,
    read: dict[str, Any],
    split: str | None,
    seed: int,
    jobs: int | None,
    output_format: str | None,
) -> None:
    """Score a model's predictions and its explanations.

    On the data that the model was learned from, the scores are those of its test items.
    """
    from gdl.models.evaluation import evaluate
    from gdl.models.model import load_model
    from gdl.readers.load import load_for_model

    model = load_model(model_file)
    data = load_for_model(source, model.tree, **read)
    row = evaluate(model, data if split is None else data.split(split, seed), hops=hops, jobs=jobs)
    print_rows([row], output_format)
    if row["split"] in _NOTES:
        say(_NOTES[row["split"]])
    if row["unknown"]:
        raise click.exceptions.Exit(3)
