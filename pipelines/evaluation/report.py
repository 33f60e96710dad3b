"""One HTML page that needs no other file, no script and no network."""

from base64 import b64encode
from html import escape

from pipelines.evaluation import plots
from pipelines.evaluation.scores import ScoreSet
from pipelines.evaluation.summary import Summary
from pipelines.evaluation.wording import Rows, figures, operating_points, percent

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff;
       max-width: 68rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.4rem; overflow-wrap: anywhere; }
h2, figcaption { font-size: 1.1rem; font-weight: 600; margin: 1.6rem 0 .4rem; }
.scrolls, pre { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: .25rem 1.4rem .25rem 0; border-bottom: 1px solid #ddd; }
tbody th { font-weight: 400; color: #555; }
pre { background: #f3f4f6; padding: .7rem 1rem; }
.warning { background: #fff4e0; border-left: 4px solid #d55e00; padding: .6rem 1rem; }
.plots { display: grid; gap: 0 2rem;
         grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)); }
figure { margin: 0; }
img { width: 100%; }
"""


def html_report(
    title: str, scores: ScoreSet, summary: Summary, settings: str, distances: bool = False
) -> str:
    """With `distances`, the scores are negated distances, and the summary is in distances."""
    curve, point, sign = scores.curve(), summary.points[0], -1 if distances else 1
    drawn = {
        "ROC": plots.roc(curve, point, summary.impostor),
        "DET": plots.det(curve, point, summary.impostor, summary.genuine),
        "Scores": plots.histograms(sign * scores.genuine, sign * scores.impostor, point.threshold),
    }
    if summary.identification:
        drawn["CMC"] = plots.cmc(summary.identification.cmc)
    header, *points = operating_points(summary)
    warnings = "".join(f'<p class="warning">{escape(text)}</p>' for text in summary.warnings)
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Error rates: {escape(title)}</title>
<style>{_STYLE}</style>
<h1>Error rates: {escape(title)}</h1>
{warnings}
<p>At the chosen point, {escape(point.name)}, <b>{percent(point.far.value)}</b> of the attempts that
should fail are accepted, and <b>{percent(point.frr.value)}</b> of genuine ones are rejected.</p>
<pre>{escape(settings)}</pre>
<div class="plots">{"".join(_figure(name, svg) for name, svg in drawn.items())}</div>
<h2>Operating points</h2>
{_table(points, header)}
<p>FAR and FRR count a failure to acquire as a rejection; FMR and FNMR leave it out.
On the ROC and DET plots, no error is drawn as half an error.</p>
<h2>Overall</h2>
{_table(figures(summary), [])}
</html>
"""


def _figure(name: str, svg: str) -> str:
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    return f'<figure><figcaption>{name}</figcaption><img alt="{name} plot" src="{source}"></figure>'


def _table(rows: Rows, header: list[str]) -> str:
    head = "".join(f"<th>{escape(cell)}</th>" for cell in header)
    body = "".join(
        f"<tr><th>{escape(name)}</th>{''.join(f'<td>{escape(cell)}</td>' for cell in cells)}</tr>"
        for name, *cells in rows
    )
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div class="scrolls">{table}</div>'
