"""Write every report: marking.csv, the feedback, the grades, the summary and the upload."""

from functools import partial

from linreg_course import CourseError, words
from linreg_course.reports import feedback, grades, marking_rows, summary, upload
from linreg_course.scores import rubric
from linreg_course.scores.gradebook import Gradebook
from linreg_course.scores.marking_csv import MarkingCsv
from linreg_course.scores.results import Result, items

OUT_OF_DATE = "OUT-OF-DATE.txt"  # left by the marking page until the reports are written


def write(gradebook: Gradebook, marking: MarkingCsv) -> list[Result]:
    """Write the reports. The caller holds the lock, and has `marking` from `marks.take_in`."""
    version = gradebook.record.version()
    gradebook.refresh()  # the marking page may have decided on a file since it was opened
    results = gradebook.results()
    rubric.learn(gradebook.record, items(results))
    writers = feedback.write, grades.write_csv, grades.write_workbook, summary.write, upload.write
    steps = [partial(marking_rows.write, marking), *(partial(each, gradebook) for each in writers)]
    locked = []
    for step in steps:
        try:
            step(results)
        except PermissionError as error:  # on Windows, a file that is open in Excel
            locked.append(str(error.filename2 or error.filename))
    if locked:
        raise CourseError(
            f"{words.listed(locked)} could not be written, though the other files were; "
            f"close {'them' if locked[1:] else 'it'} in Excel or any other program, "
            "and run this again"
        )
    with gradebook.record.transaction():  # this waits for any save that is under way
        if gradebook.record.version() == version:  # otherwise one has been made meanwhile
            (gradebook.folder / OUT_OF_DATE).unlink(missing_ok=True)
    return results
