"""`inkridge train`."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import click

from inkridge.commands.options import echo_json, existing_folder, json_option, new_file
from inkridge.progress import working
from pipelines.registry import MODALITIES
from streamer.errors import BadInput

_OTHERS = {"classes": "pipelines.fingerprint.classes"}


@click.command("train")
@click.argument("name", metavar="MODALITY")
@click.argument("folders", metavar="DIR...", type=existing_folder, nargs=-1, required=True)
@click.option("--output", "-o", type=new_file, help="[default: replace the installed parameters]")
@json_option
def command(name: str, folders: tuple[Path, ...], output: Path | None, as_json: bool) -> None:
    """Fit a modality's parameters and calibration on labelled corpora.

    Without --output the installed parameters are replaced, and doors use them from their next
    start. Measure the result with `evaluate`, on other people than these.

    In place of a modality, `classes` fits `inkridge classify` on a folder for each class.

    \b
    Example:
      inkridge train palm corpora/tongji --output palm.npz
    """
    package = _OTHERS.get(name) or MODALITIES.load(name).__module__.rpartition(".")[0]
    training = f"{package}.training"
    if training.startswith(".") or find_spec(training) is None:
        raise BadInput(f"{name} has no parameters to fit")
    with working("Fitting"):
        summary = import_module(training).train(list(folders), output)
    if as_json:
        echo_json({"modality": name, "summary": summary})
    else:
        click.echo(summary)
