"""Tell the instructor how to upload, in the order in which every score arrives."""

from collections.abc import Iterator

from linreg_course import words
from linreg_course.record.assignment import file_name
from linreg_course.reports import addresses, exports, upload
from linreg_course.reports.upload import Scores
from linreg_course.scores.gradebook import Gradebook
from linreg_course.scores.results import Result, number

EXPORTS = {
    exports.CANVAS: "Export Canvas's gradebook",
    exports.WORKSHEET: "Download this assignment's grading worksheet",
    exports.GRADEBOOK: "Export Moodle's grades",
}
# Scores come first: Moodle's import of feedback makes a record that is newer than the worksheet.
PLACES = {
    exports.CANVAS: "Grades, Import",
    exports.WORKSHEET: 'Upload grading worksheet. Leave "Allow updating records" unticked',
    exports.GRADEBOOK: "Grades, Import",
    exports.OTHER: "your platform's import",
    "canvas-feedback.zip": "Re-Upload Submissions",
    "moodle-feedback.zip": "Upload multiple feedback files in a zip",
}


def lines(gradebook: Gradebook, results: list[Result], has_new_roster: bool) -> Iterator[str]:
    """Say where the scores go, who is left out though their score is final, and what to do."""
    final = [result.student for result in upload.final(gradebook, results)]
    scores = None
    try:
        scores = upload.scores(gradebook, results)
    except exports.Unclear as error:
        yield f"No file of scores can be written: {error}."
    if not final:
        return
    folder = gradebook.folder / upload.FOLDER
    names = [name for name in PLACES if (folder / name).exists()]
    if scores:
        yield from _on_scores(gradebook, scores)
    if any(name.endswith(".zip") for name in names):
        yield from _on_feedback(gradebook, final)
    if names:
        yield "To return the final scores and their feedback:"
        for count, step in enumerate(_steps(gradebook, names, has_new_roster), 1):
            yield f"  {count}. {step}"
    elif scores:
        yield "There is nothing new to upload."


def _on_feedback(gradebook: Gradebook, final: list[str]) -> Iterator[str]:
    known = addresses.find(gradebook)
    if unsent := ", ".join(file_name(student) for student in final if student not in known):
        yield f"Send the feedback of {unsent} yourself: no account of theirs sent the file."


def _on_scores(gradebook: Gradebook, scores: Scores) -> Iterator[str]:
    target, out_of = scores.target, number(gradebook.assignment.out_of)
    where = f'Scores go in the column "{target.heading}"'
    if target.maximum:
        points = "1 point" if out_of == "1" else f"{out_of} points"
        yield f"{where}, scaled from {points} to its maximum of {number(target.maximum)}."
    else:
        yield f"{where}, unscaled. Its maximum on the platform must be {out_of}."
    if unlisted := ", ".join(scores.unlisted):
        yield f"No score goes back for {unlisted}, whom the newest roster does not list."
    if excused := ", ".join(scores.excused):
        yield f"Excuse {excused} on the platform yourself, because its import cannot."
    for student, (theirs, ours) in scores.changed_there.items():
        yield f"{file_name(student)} has {theirs!r} on the platform and {ours} here."
    if scores.changed_there:
        yield (
            "Those grades were not sent from here, so they are left as they are. To replace one, "
            "clear it on the platform and export again. To keep it, set that score with --adjust, "
            f"out of {out_of}."
        )
    if target.file == exports.WORKSHEET and _is_another_worksheet(gradebook):
        yield (
            "The roster is another assignment's worksheet, which Moodle will ignore. Download this "
            f"one's, and run: {_command(gradebook)} --roster WORKSHEET"
        )


def _is_another_worksheet(gradebook: Gradebook) -> bool:
    """Moodle numbers the participants of each assignment afresh."""
    index = gradebook.index
    return any(
        index.is_called(student, origin.name) and student not in index.with_id(origin.ids[0])
        for student, choice in gradebook.choices.items()
        if (origin := choice.account) and origin.platform == "Moodle"
    )


def _command(gradebook: Gradebook) -> str:
    return f"linreg-course grade {words.quoted(gradebook.folder)}"


def _steps(gradebook: Gradebook, names: list[str], has_new_roster: bool) -> Iterator[str]:
    command = _command(gradebook)
    if names[0] in EXPORTS and not has_new_roster:
        yield f"{EXPORTS[names[0]]} again, and run: {command} --roster THAT_FILE"
    if names[0] == exports.CANVAS and gradebook.is_anonymous:
        yield "Post the assignment's grades. Until then Canvas imports none for anonymous work."
    for name in names:
        yield f"Give {gradebook.folder / upload.FOLDER / name} to {PLACES[name]}."
    if names != [exports.OTHER]:
        yield f"So that nothing is sent twice, run: {command} --uploaded"
