"""`grade`: receive a batch, take in marks, run what has not been run, and write the reports."""

import functools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from linreg_course import CourseError, sources
from linreg_course.exercises import judge
from linreg_course.exercises.judge import UNTOUCHED
from linreg_course.exercises.sheets import Exercise
from linreg_course.intake import batches
from linreg_course.record.assignment import Assignment, file_name
from linreg_course.record.store import File, Run, fingerprint
from linreg_course.reports import report, sent, terminal, worked
from linreg_course.scores import adjustments, marks, shared_marks
from linreg_course.scores.decisions import decide, find_file
from linreg_course.scores.gradebook import Gradebook
from linreg_course.scores.results import number

MAX_JOBS = 4  # submissions that are run at once, unless the instructor asks for more


def grade(
    folder: Path,
    source: Path | None,
    seconds: float = 20,
    jobs: int | None = None,
    trust: bool = False,
    decisions: Sequence[Sequence[str]] = (),
    roster: Path | None = None,
    uploaded: bool = False,
    marked: Sequence[Path] = (),
    adjust: Sequence[str] = (),
    reason: str = "",
    solutions: bool | None = None,
    rerun: bool = False,
) -> None:
    """Bring an assignment's results up to date. A decision is a file, then whose it is."""
    if Assignment.load(folder).share:
        raise CourseError(f"{folder} is shared; its instructor gives it to grade after --marks")
    if roster or uploaded:
        _hear_from_platform(folder, roster, uploaded)
    with Gradebook.open(folder, lock=True) as gradebook:
        before = gradebook.snapshot()
        if source:
            _receive(gradebook, source)
        _decide(gradebook, decisions)

        marking = marks.take_in(gradebook, before)
        for path in marked:
            _take_marks(gradebook, before, path)
        for replaced in adjustments.adjust_all(gradebook, adjust, reason):
            print(replaced)
        if solutions is not None:
            gradebook.record.set_preference(worked.RELEASED, "yes" if solutions else "")

        _judge(gradebook, [folder, source] if source else [folder], seconds, jobs, trust, rerun)
        if marking.has_changed():  # a run may take minutes, and a marker has saved meanwhile
            marking = marks.take_in(gradebook)

        results = report.write(gradebook, marking)
        terminal.summarise(gradebook, results, has_new_roster=bool(roster))


def _hear_from_platform(folder: Path, roster: Path | None, uploaded: bool) -> None:
    """Note what the platform now has: all that was in upload/, or what its export shows."""
    with Gradebook.open(folder, lock=True) as gradebook:
        if uploaded:
            sent.confirm(gradebook.record)
        if roster:
            from linreg_course.classroom import update  # slow to load

            update.update(gradebook.assignment, gradebook.record, roster=roster, advise=False)


def _decide(gradebook: Gradebook, decisions: Sequence[Sequence[str]]) -> None:
    """Record the decisions, all or none. Those on one file are joined."""
    students: dict[File, list[str]] = {}
    for name, *ids in decisions:
        students.setdefault(find_file(gradebook, name), []).extend(ids)
    with gradebook.record.transaction():
        for file, ids in students.items():
            decide(gradebook, file, ids)


def _take_marks(gradebook: Gradebook, before: Gradebook, path: Path) -> None:
    """Take in an assistant's folder, or their copy of marking.csv."""
    count = gradebook.record.mark_count()
    if path.is_dir():
        shared_marks.take_in(gradebook, path)
    else:
        marks.take_in(gradebook, before, copy=path)
    print(f"New entries in {path}: {gradebook.record.mark_count() - count}.")


def _receive(gradebook: Gradebook, source: Path) -> None:
    """Store a batch in the record, and name the new files that will not be graded."""
    is_trial = _is_trial(gradebook, source)
    new = gradebook.record.receive(batches.read(source), is_trial)
    gradebook.refresh()
    if is_trial:
        print("This is a trial: its files are forgotten when students' work is graded.")
    choices = gradebook.choices.values()
    enclosed = {file.key for choice in choices for file in choice.enclosed.values()}
    for submission in (gradebook.submissions[file.key] for file in new):
        is_enclosed = submission.file.key in enclosed
        if not (submission.is_notebook or is_enclosed or submission.file.name.endswith(".txt")):
            print(f"Kept {submission}, but did not grade it: {submission.reason}.")


def _is_trial(gradebook: Gradebook, source: Path) -> bool:
    """Tell whether a batch is the assignment's own notebooks. Refuse to mix them with students'."""
    folder, place = gradebook.folder.resolve(), source.resolve()
    if folder.is_relative_to(place):
        raise CourseError(f"{source} holds the assignment too; give the submissions a folder")
    is_trial = any(place.is_relative_to(folder / name) for name in ("private", "handouts"))
    if is_trial and gradebook.record.files(trials=False):
        raise CourseError(f"{gradebook.folder} has students' work, so it is too late for a trial")
    return is_trial


def _judge(
    gradebook: Gradebook,
    private: list[Path],
    seconds: float,
    jobs: int | None,
    trust: bool,
    rerun: bool,
) -> None:
    """Run what is due. A file that a late one replaced is run too, so that both have a score."""
    jobs = jobs or min(os.cpu_count() or 1, MAX_JOBS)
    decided = gradebook.record.decisions()
    due = [s for s in gradebook.choices if gradebook.answers(s)]
    due = [s for s in due if rerun or _is_due(gradebook, s, seconds) or _is_stale(gradebook, s)]
    if due:
        scores = _scores(gradebook, due)
        _run(gradebook, due, private, seconds, jobs, trust, rerun)
        _print_moved(gradebook, scores, rerun)
    earlier = gradebook
    while (earlier := earlier.before_late_work()).choices:
        if due := [
            s for s in earlier.choices if earlier.answers(s) and _is_due(earlier, s, seconds)
        ]:
            _run(earlier, due, private, seconds, jobs, trust, False)
    gradebook.sorted_answers.save()
    if gradebook.record.decisions() != decided:  # on the marking page, while the code ran
        gradebook.refresh()
        _judge(gradebook, private, seconds, jobs, trust, rerun=False)


def _is_new(gradebook: Gradebook, student: str) -> bool:
    """Tell whether a student's code has yet to be judged."""
    run = gradebook.record.run(gradebook.run_key(student))
    return not (run and run.verdicts)


def _is_due(gradebook: Gradebook, student: str, seconds: float) -> bool:
    """Tell whether a student's code is new, or another run could give it more points."""
    run = gradebook.record.run(gradebook.run_key(student))
    if not (run and run.verdicts):
        return True
    verdicts = run.verdicts.values()
    if any(verdict.held for verdict in verdicts):  # the machine may have been put right since
        return any(part.is_held for part in gradebook.result(student).parts)
    return _has_failure(run) and seconds > run.seconds


def _is_stale(gradebook: Gradebook, student: str) -> bool:
    """Tell whether another version of the grader failed one of a student's answers."""
    run = gradebook.record.run(gradebook.run_key(student))
    return bool(run and run.grader != _grader() and _has_failure(run))


def _has_failure(run: Run) -> bool:
    return any(not verdict.right and verdict != UNTOUCHED for verdict in run.verdicts.values())


@functools.cache
def _grader() -> str:
    """Return a fingerprint of the code that runs and judges an answer."""
    folders = (sources.PACKAGE / name for name in ("exercises", "execution"))
    return fingerprint([sources.digest(path) for f in folders for path in sorted(f.glob("*.py"))])


def _scores(gradebook: Gradebook, students: list[str]) -> dict[tuple[str, str], float | None]:
    """Return the scores so far, by student and exercise."""
    results = map(gradebook.result, students)
    return {(r.student, part.exercise.id): part.score for r in results for part in r.parts}


def _print_moved(
    gradebook: Gradebook, before: dict[tuple[str, str], float | None], rerun: bool
) -> None:
    """Name each score that judging again has changed."""
    after = _scores(gradebook, list(dict.fromkeys(student for student, _ in before)))
    moved = [key for key in before if before[key] != after.get(key)]
    for key in moved:
        old, new = (number(scores.get(key)) or "no score" for scores in (before, after))
        print(f"Judged again: {file_name(key[0])}, exercise {key[1]}, from {old} to {new}.")
    if rerun:
        print(f"Every answer was judged again. Scores that moved: {len(moved)}.")


def _run(
    gradebook: Gradebook,
    due: list[str],
    private: list[Path],
    seconds: float,
    jobs: int,
    trust: bool,
    rerun: bool,
) -> None:
    """Run students' code, out of sight of the `private` folders, and record each run as it ends."""
    # These two modules are slow to load, so the second loads while the sandbox is being tried.
    from linreg_course.execution import sandbox

    bubblewrap = sandbox.command(private)
    with ThreadPoolExecutor(1) as pool:
        fault = pool.submit(sandbox.fault, bubblewrap)
        from linreg_course.execution import running
    if fault.result():
        if not (trust or rerun or any(_is_new(gradebook, student) for student in due)):
            print("Some failed or held answers could be judged again; that needs --trust.")
            return
        _accept_no_sandbox(fault.result(), trust)
        bubblewrap = []

    assignment, record = gradebook.assignment, gradebook.record
    file_keys = {gradebook.run_key(s): gradebook.file_key(s) for s in due}
    earlier = {key: record.run(key) or record.run(other) for key, other in file_keys.items()}
    if rerun:  # an answer that was given more time once must not fail for lack of it now
        seconds = max([seconds, *(run.seconds for run in earlier.values() if run)])
    machine = running.Machine(bubblewrap, seconds, jobs)
    batch = {gradebook.run_key(s): (gradebook.seed(s), gradebook.answers(s)) for s in due}
    passable: set[str] = set()  # the exercises that have been passed on this machine
    with closing(running.run_batch(assignment, batch, machine)) as runs:
        for key, run in tqdm(runs, total=len(batch), unit="notebook", disable=None, leave=False):
            passable |= {name for name, verdict in run.verdicts.items() if verdict.right}
            stored = earlier[key]
            stands = running.failed(stored.verdicts) if stored and not rerun else set()
            if doubted := running.failed(run.verdicts) - passable - stands:
                exercises = [e for e in assignment.exercises if e.id in doubted]
                running.try_solutions(exercises, batch[key][0], machine)
                passable |= doubted
            if stored and not (rerun and run.verdicts):
                run = _keep_points(assignment.exercises, stored, run)
            for name in (key, file_keys[key]):
                record.add_run(name, run._replace(grader=_grader()))


def _accept_no_sandbox(fault: str, trust: bool) -> None:
    warning = f"{fault}, so students' code could reach your files and the network"
    if not trust:
        raise CourseError(
            f"{warning}; see the page for instructors, or accept it with --trust. Any files, marks "
            "and adjustments that you gave are recorded, and the next run will count them"
        )
    print(f"Warning: {warning}.")


def _keep_points(exercises: list[Exercise], earlier: Run, run: Run) -> Run:
    """A second run of the same code is for what failed, and takes no points away."""
    verdicts = earlier.verdicts | run.verdicts
    for exercise in exercises:
        old = earlier.verdicts.get(exercise.id)
        if old and not old.held:
            new = verdicts[exercise.id]
            is_lower = judge.points(exercise, new) < judge.points(exercise, old)
            if old.right or is_lower or (new.held and run.seconds <= earlier.seconds):
                verdicts[exercise.id] = old
    return Run(verdicts, run.notes, max(run.seconds, earlier.seconds))
