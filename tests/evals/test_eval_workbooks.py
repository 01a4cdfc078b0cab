"""A workbook as a data set."""

import openpyxl
import pytest

from support.files import paragraph, saved, word
from support.office_samples import sample
from webthinker.core.errors import UsageError
from webthinker.evals.datasets.loading import load


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def loaded(tmp_path, data):
    (tmp_path / "set").write_bytes(data)
    return load(str(tmp_path / "set")).items


def test_questions_are_read_from_every_sheet_that_has_them_as_their_cells_show_them(tmp_path, caplog):
    book = workbook(
        About=[["Topic", "Ports"]],
        Easy=[
            ["Our questions"],
            [],
            ["Level", "Question", "Answer"],
            ["low", "What\nshare?", 0.12],
            [None, "When?", 1874],
        ],
        Hard=[["Answer", "Question"], ["Kiel", "Where?"]],
        Old=[["Question", "Answer"], ["Withdrawn?", "Yes"]],
    )
    book["Easy"]["C4"].number_format = "0%"
    book["Easy"].merge_cells("A4:A5")
    book["Old"].sheet_state = "hidden"
    twin = 'level,question,answer\nlow,"What\nshare?",12%\nlow,When?,1874\n,Where?,Kiel\n'
    assert loaded(tmp_path, saved(book)) == loaded(tmp_path, twin.encode())
    assert 'Left out the sheet "About"' in caplog.text


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: saved(workbook(A=[["Question", "Answer"], [], [None, "Kiel"]])), 'sheet "A", row 3: "question" is'),
        (lambda: saved(workbook(A=[["Question", "Answer"], ["Sum?", "=1+1"]])), "formulas have no stored values"),
        (lambda: sample("sales.xls"), "no column of questions: its first row is 'Port, Day"),
        (lambda: sample("sales.ods"), "no column of questions: its first row is 'Port, Day"),
        (lambda: word(paragraph("Why?")), "it is no workbook"),
    ],
)
def test_a_fault_in_a_workbook_is_named(tmp_path, make, message):
    with pytest.raises(UsageError, match=message):
        loaded(tmp_path, make())
