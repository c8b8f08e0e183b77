"""`mhscore compare-plans`"""

from pathlib import Path

import click

from mhscore.errors import UsageError
from mhscore_cli import options
from mhscore_cli.batch import progress

_MOST_LISTED = 10


@click.command("compare-plans")
@click.argument("pairs")
@click.option(
    "-o", "--output", type=options.PATH, help="The page or the JSON; both are written.  [default: PAIRS.comparison.html]"
)
@click.option("--topics", type=click.IntRange(2, 20), help="How many topics.  [default: the most coherent, from 3 to 10]")
@click.option("--seed", type=click.IntRange(0, 1 << 31), default=0, show_default=True, help="The first of five.")
@click.option("--llm", is_flag=True, help="Draft the candidates from each case, with the bundle's language model.")
@click.option("--draft-tokens", type=click.IntRange(1), default=800, show_default=True, help="The longest draft.")
@click.option("--id-field", metavar="NAME", help="The field that holds the pair's id, if not a usual name.")
@click.option("--reference-field", metavar="NAME", default="reference", show_default=True, help="The clinician's plan.")
@click.option("--candidate-field", metavar="NAME", default="candidate", show_default=True, help="The plan to compare with it.")
@click.option("--case-field", metavar="NAME", default="case", show_default=True, help="With --llm: what to draft from.")
@options.bundle
@options.device
@options.threads
@options.overwrite
@options.group_readable
@click.pass_context
def compare_plans(
    context: click.Context,
    /,
    pairs: str,
    output: Path | None,
    topics: int | None,
    seed: int,
    llm: bool,
    draft_tokens: int,
    id_field: str | None,
    reference_field: str,
    candidate_field: str,
    case_field: str,
    bundle: str | None,
    device: str,
    threads: int | None,
    overwrite: bool,
    mode: int,
) -> None:
    """Show how candidate treatment plans differ from clinicians' plans.

    PAIRS is a table in any format that `batch` reads, with the fields id, reference and candidate. The exit status is 3
    if some pairs were left out.

    \b
      mhscore compare-plans pairs.csv -o report.html
      mhscore compare-plans cases.csv -o report.html --llm --bundle bundles/llm
    """
    with options.needs_extra("plans"):
        from mhscore.pages import write_with_figures
        from mhscore.plans.analysis import analyse
        from mhscore.plans.page import build_page
        from mhscore.plans.pairs import Columns, read_pairs, require_enough
        from mhscore.readers.inputs import is_stream

    if not output and (is_stream(pairs) or not Path(pairs).name):
        raise UsageError("Name the report with -o.")
    page, data = options.page_and_figures(output or Path(pairs).with_suffix(".comparison.html"), [pairs], overwrite)
    role, column = ("case", case_field) if llm else ("candidate", candidate_field)
    entries, drafted_by = read_pairs(pairs, Columns(reference_field, column, id_field), role), None
    if llm:
        from mhscore.bundle import Bundle
        from mhscore.llm.engine import load_model
        from mhscore.plans.drafts import drafted
        from mhscore.scorer import usable_cores

        require_enough(entries)
        opened = Bundle.open(bundle)
        model = load_model(opened, threads or usable_cores(), device != "cpu")
        entries, drafted_by = list(progress(drafted(entries, model, draft_tokens), len(entries), unit="drafts")), opened.id
    figures = analyse(entries, topics, seed, drafted_by)
    write_with_figures(page, build_page(figures), figures, mode)

    click.echo("\n".join(figures.conclusion))
    lines = [f"Compared {figures.pairs:,} of {len(entries):,} pairs -> {page} and {data}"]
    lines += [f"  Left out, line {one.line}: {one.reason}" for one in figures.left_out[:_MOST_LISTED]]
    if len(figures.left_out) > _MOST_LISTED:
        lines.append(f"  The report lists all {len(figures.left_out):,} that were left out.")
    click.echo("\n".join(lines), err=True)
    context.exit(3 if figures.left_out else 0)
