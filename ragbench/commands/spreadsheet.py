"""Rows for people to fill in, as a workbook or as CSV. No text is read as a formula."""

import csv
import io
import re
from collections.abc import Sequence

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from ragbench.console import printable
from ragbench.report.escaping import inert

_LONGEST_CELL = 32_000

# A spreadsheet's menu is a list of at most so many characters.
_LONGEST_MENU = 255


def for_a_cell(text: str, whole_in: str, *, keep_end: bool = False) -> str:
    """Printable, and short enough for a cell. The end matters where a response follows its chunks."""
    text = re.sub("[\ufffe\uffff]", "\ufffd", printable(text.replace("\r\n", "\n")))
    if len(text) <= _LONGEST_CELL:
        return text
    if not keep_end:
        return f"{text[:_LONGEST_CELL]} [the rest is in {whole_in}]"
    half = _LONGEST_CELL // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} more characters are in {whole_in}]\n{text[-half:]}"


def as_csv(rows: list[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([inert(cell) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def as_workbook(rows: list[list[str]], widths: Sequence[int], choices: Sequence[tuple[str, ...]]) -> bytes:
    """For each row below the header, `choices` has the menu of its last cell."""
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.freeze_panes = "A2"
    menus = {
        each: DataValidation(type="list", formula1=f'"{",".join(each)}"')
        for each in dict.fromkeys(choices)
        # A menu's entries are separated by commas, within quotes.
        if len(",".join(each)) <= _LONGEST_MENU and not re.search('[,"]', "".join(each))
    }
    for number, row in enumerate(rows, start=1):
        for column, text in enumerate(row, start=1):
            cell = sheet.cell(number, column, text or None)
            cell.alignment, cell.font = (
                Alignment(wrap_text=column > 1, vertical="top"),
                Font(bold=number == 1),
            )
            if text:
                # Otherwise a text that starts with = would be saved as a formula.
                cell.data_type, cell.quotePrefix = "s", True
        if number > 1 and (menu := menus.get(choices[number - 2])):
            menu.add(sheet.cell(number, len(row)).coordinate)
    for column, width in enumerate(widths, start=1):
        sheet.column_dimensions[get_column_letter(column)].width = width
    for menu in menus.values():
        sheet.add_data_validation(menu)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
