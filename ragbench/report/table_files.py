"""A run's figures as CSV, Markdown and LaTeX."""

import csv
import io
from collections.abc import Iterable

from ragbench.report.escaping import inert, latex, markdown
from ragbench.report.grids import (
    WHAT_A_RANK_MEANS,
    Column,
    Grid,
    answerable_half,
    benchmark_grids,
    freshqa_grids,
    headline,
    leaderboard,
)
from ragbench.report.summary import Figure, Summary, results_of

_CSV_COLUMNS = (
    *("benchmark", "task", "system", "metric", "slice"),
    *("value", "low", "high", "n", "unscored", "missing", "worst", "best", "note"),
)
_LEGEND = "Brackets hold 95% intervals, and n counts scored items."


def render_tables(summary: Summary) -> dict[str, str]:
    """The text of each file, by its name."""
    every = results_of(summary)
    halves = [(results, answerable_half(results, every, summary)) for results in every]
    grids = [leaderboard(*pair) for pair in halves] + freshqa_grids(every)
    grids += [grid for pair in halves if (grid := headline(*pair))]
    grids += benchmark_grids(every).values()
    return {
        "metrics.csv": _csv(summary),
        "tables.md": "\n".join(["# Results\n", f"{_LEGEND} {WHAT_A_RANK_MEANS}\n", *map(_markdown_table, grids)]),
        "tables.tex": "\n".join(["% Needs \\usepackage{booktabs,graphicx}.\n", *map(_latex_table, grids)]),
    }


def _csv(summary: Summary) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    # A grid's parameters follow the usual columns.
    names = list(dict.fromkeys([*_CSV_COLUMNS, *(name for row in summary["metrics"][:1] for name in row)]))
    writer.writerow(map(inert, names))
    for row in summary["metrics"]:
        cells = (row.get(name) for name in names)
        writer.writerow(inert(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue()


def _heading(column: Column) -> str:
    return f"{column.group}: {column.label}" if column.group else column.label


def _partial_rows(grid: Grid) -> list[str]:
    """For each row and benchmark, the unscored and missing counts of its first figure that has any."""
    sentences: list[str] = []
    for labels, figures in grid.rows:
        name = ", ".join(label for head, label in zip(grid.heads, labels, strict=True) if head != "Rank")
        firsts: dict[str, str] = {}
        for column, figure in zip(grid.columns, figures, strict=True):
            if figure and figure.gaps:
                extent = "; ".join(filter(None, [figure.gaps, figure.bounds]))
                benchmark = column.group if grid.side_by_side else grid.benchmark
                firsts.setdefault(benchmark, f"Partial. {name} ({_heading(column)}): {extent}.")
        sentences += firsts.values()
    return sentences


def _markdown_table(grid: Grid) -> str:
    notes = grid.notes

    def cell(figure: Figure | None) -> str:
        if figure is None:
            return grid.blank
        note = f"(note {notes.index(figure.note) + 1})" if figure.note else ""
        value = f"**{figure.text}**{' †' if figure.gaps else ''}"
        return " ".join(filter(None, [value, figure.interval, f"n={figure.n:,}", note]))

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    table = [
        line(map(markdown, [*grid.heads, *map(_heading, grid.columns)])),
        line([":--"] * len(grid.heads) + ["--:"] * len(grid.columns)),
        *(line([*map(markdown, labels), *map(cell, figures)]) for labels, figures in grid.rows),
    ]
    footnotes = [f"- {markdown(remark)}" for remark in grid.remarks]
    footnotes += [f"- † {markdown(sentence)}" for sentence in _partial_rows(grid)]
    footnotes += [f"- Note {number}: {markdown(note)}" for number, note in enumerate(notes, 1)]
    title = "## " + markdown(f"{grid.benchmark}: {grid.title}")
    blocks = [title, markdown(grid.caption), "\n".join(table), "\n".join(footnotes)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _stack(lines: Iterable[str]) -> str:
    return r"\begin{tabular}[t]{@{}r@{}}" + r"\\".join(lines) + r"\end{tabular}"


def _latex_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _latex_headings(grid: Grid) -> list[str]:
    if not grid.side_by_side:
        headings = [_stack(map(latex, filter(None, [column.group, column.label]))) for column in grid.columns]
        return [_latex_row([*grid.heads, *headings])]
    names, rules, last = [""] * len(grid.heads), [], len(grid.heads)
    for name, span in grid.groups:
        names.append(rf"\multicolumn{{{span}}}{{c}}{{{latex(name)}}}")
        rules.append(rf"\cmidrule(lr){{{last + 1}-{last + span}}}")
        last += span
    # On two lines, since a table that is wider than the page is shrunk to fit.
    headings = [_stack(map(latex, column.label.rsplit(" ", 1))) for column in grid.columns]
    return [_latex_row(names), " ".join(rules), _latex_row([*grid.heads, *headings])]


def _latex_table(grid: Grid) -> str:
    notes = grid.notes

    def cell(figure: Figure | None) -> str:
        if figure is None:
            return latex(grid.blank)
        marks = [r"\dagger"] if figure.gaps else []
        marks += [str(notes.index(figure.note) + 1)] if figure.note else []
        value = latex(figure.text) + (f"$^{{{','.join(marks)}}}$" if marks else "")
        details = filter(None, [figure.interval, f"n={figure.n:,}"])
        return _stack([value, *(rf"{{\scriptsize {detail}}}" for detail in details)])

    ranks = WHAT_A_RANK_MEANS if "Rank" in grid.heads else ""
    caption = " ".join(filter(None, [f"{grid.benchmark}: {grid.title}.", grid.caption, _LEGEND, ranks]))
    footnotes = list(map(latex, grid.remarks))
    footnotes += [rf"$^\dagger${latex(sentence)}" for sentence in _partial_rows(grid)]
    footnotes += [f"$^{{{number}}}${latex(note)}" for number, note in enumerate(notes, 1)]
    lines = [
        r"\begin{table}[htbp]",
        r"\centering",
        rf"\caption{{{latex(caption)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{'l' * len(grid.heads)}{'r' * len(grid.columns)}}}",
        r"\toprule",
        *_latex_headings(grid),
        r"\midrule",
        *(_latex_row([*map(latex, labels), *map(cell, figures)]) for labels, figures in grid.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        *(rf"\par{{\raggedright\footnotesize {footnote}\par}}" for footnote in footnotes),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
