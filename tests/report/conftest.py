import itertools

import pytest

from ragbench.report.html import render_html


@pytest.fixture
def open_report(open_page, tmp_path):
    """Renders a run, and opens its report."""
    numbers = itertools.count()

    def open_(summary, groups, traces=None, **options):
        path = tmp_path / f"report-{next(numbers)}.html"
        path.write_text(render_html(summary, groups, traces), encoding="utf-8")
        return open_page(path, **options)

    return open_
