"""`inkridge inspect`."""

from pathlib import Path

import click

from inkridge.commands.measuring import ListsMethods, method_option, picture_format, spare, warn
from inkridge.commands.options import (
    config_option,
    dpi_option,
    echo_json,
    existing_file,
    json_option,
    new_file,
)
from streamer.errors import BadInput, Refused


@click.command("inspect", cls=ListsMethods)
@click.argument("file", type=existing_file)
@click.argument("references", metavar="[REFERENCE]...", type=existing_file, nargs=-1)
@click.option("--modality", "name", metavar="NAME", help="[default: the one that accepts FILE]")
@click.option(
    "--output", "-o", type=new_file, help="A PNG, SVG or PDF file. [default: FILE's name.steps.png]"
)
@method_option
@dpi_option
@config_option
@json_option
def command(
    file: Path,
    references: tuple[Path, ...],
    name: str | None,
    output: Path | None,
    method: str | None,
    dpi: float | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Picture every step for one sample, and compare it with references if any are given.

    The picture shows a person's biometrics, so only its owner may read it. The exit status is 1
    if the sample is refused, or rejected against the references.

    \b
    Example:
      inkridge inspect probe.png first.png second.png -o steps.png
    """
    from matplotlib.figure import Figure

    from inkridge.home import replacing
    from inkridge.settings_file import load_settings
    from pipelines.evaluation.recognition import modality_of
    from pipelines.evaluation.wording import aligned

    output = output or Path(f"{file.stem}.steps.png")
    form = picture_format(output)
    spare([file, *references], output)
    settings = load_settings(config)
    modality = settings.modality(name or modality_of(file, dpi, settings.modality), method)
    sample = modality.read(file, dpi)

    enrolled = []
    for reference in references:
        try:
            enrolled.append(modality.extract(modality.read(reference, dpi)))
        except Refused as refusal:
            raise BadInput(f"reference {reference}: {refusal}") from None
    template = modality.enroll(enrolled) if enrolled else None

    facts: dict[str, str | float] = {"modality": modality.name}
    try:
        features = modality.extract(sample)
    except Refused as refusal:
        facts |= {"refused": refusal.code, "advice": refusal.advice}
    else:
        facts["quality"] = float(modality.quality(features))
        if enrolled:
            score, threshold = float(modality.compare(template, features)), modality.threshold()
            facts |= {
                "score": score,
                "threshold": float(threshold),
                "accepted": bool(score >= threshold),
            }
            facts |= {key: float(far) for key, far in modality.explain(template, features).items()}

    figure = Figure(figsize=(14, 9), layout="constrained")
    try:
        modality.draw(figure, sample, template)
    except Refused as refusal:
        if not figure.axes:
            warn(f"there is nothing to draw: {refusal}")
    if figure.axes:
        with replacing(output) as stream:
            figure.savefig(stream, format=form, dpi=110)
        facts["picture"] = str(output)

    if as_json:
        echo_json(facts)
    else:
        click.echo(aligned([(key, _shown(value)) for key, value in facts.items()]))
    if "refused" in facts or not facts.get("accepted", True):
        raise SystemExit(1)


def _shown(value: str | float) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else f"{value:.2f}"
