"""`grade` adds to the record: nothing is lost, and nothing is run twice."""

import itertools
import multiprocessing
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from linreg_course import CourseError
from linreg_course.classroom import assign
from linreg_course.execution import running
from linreg_course.exercises.judge import Verdict
from linreg_course.intake import answers
from linreg_course.record import files, store
from linreg_course.record.assignment import Assignment
from linreg_course.record.store import Kind, Run
from linreg_course.scores import marks
from linreg_course.scores.gradebook import Gradebook
from tests.linreg_course.made_up_class import answer
from tests.linreg_course.paper_class import STUDENTS, PaperClass

NAMES = [
    "{id}.ipynb",
    "work {n}.ipynb",
    "checked with José Beta {n}.ipynb",
    "{name}_{id}_assignsubmission_file/work {n}.ipynb",
    "liwei_4105_90{n}_work.ipynb",
    "Week 2_{id}_attempt_2027-01-0{n}-09-00-00_work.ipynb",
]
needs_fork = pytest.mark.skipif(
    sys.platform != "linux", reason="forks, which is safe only on Linux"
)


def views(room):
    paths = [room.folder / "grades.csv", *sorted((room.folder / "feedback").iterdir())]
    return {path.name: path.read_bytes() for path in paths}


@pytest.mark.parametrize("seed", range(12))
def test_any_split_in_any_order_gives_the_grades_of_one_batch(seed, tmp_path, paper_assignment):
    chance, sent = random.Random(seed), {}
    for n in range(1, 9):
        id_, name = chance.choice(list(STUDENTS.items()))
        holder = chance.choice([id_] * 8 + list(STUDENTS))
        path = chance.choice(NAMES).format(id=id_, name=name, n=n).replace("_s002_ass", "_2_ass")
        sent[path] = holder, f"Answer {chance.randrange(5)}", chance.randrange(4)
    whole, parts = (PaperClass(tmp_path / name, paper_assignment) for name in ("whole", "parts"))
    for path in sent:
        whole.send(path, *sent[path])
    whole.grade()
    for path in chance.sample([*sent, *chance.sample(list(sent), 2)], len(sent) + 2):
        parts.send(path, *sent[path])
        if chance.random() < 0.4:
            parts.grade()
    parts.grade()
    assert views(parts) == views(whole)


def interrupted(job, step, action):
    """Run a job in a copy of this process, and act at one of its steps that touch the disk."""
    count, watched = itertools.count(1), (store.__file__, files.__file__)

    def watch(frame, event, _):
        is_step = event in ("c_return", "call") and frame.f_back
        caller = frame if event == "c_return" else frame.f_back
        if is_step and caller.f_code.co_filename in watched and next(count) == step:
            action()

    def run():
        sys.setprofile(watch)
        try:
            job()
        except (KeyboardInterrupt, CourseError, OSError):
            os._exit(2)

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    process.join()
    assert process.exitcode in (0, 2, -signal.SIGKILL)
    return process.exitcode != 0


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def ctrl_c():
    raise KeyboardInterrupt


def fill_the_disk():
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


def mishaps(seed, gap):
    """Yield steps, at random gaps, each with what goes wrong at it."""
    chance, step = random.Random(seed), 0
    while True:
        step += chance.randint(1, gap)
        yield step, chance.choice([kill, kill, ctrl_c, fill_the_disk])


@needs_fork
@pytest.mark.parametrize("start", ["format-1-marked", "format-2-from-1", "new"])
def test_a_run_cut_short_anywhere_loses_nothing(start, tmp_path, paper):
    if start != "new":
        original = Path(__file__).with_name(start)
    else:
        original = paper.folder
        paper.send("a.ipynb", "007")
        paper.send("b.ipynb", "s002")
        paper.grade()
        paper.save([row | {"mark": "2", "mine": "kept"} for row in paper.marking()])
        paper.send("b.ipynb", "s002", "Second thoughts", hour=1)
        paper.send("c.ipynb", "4104")
    source = paper.inbox if start == "new" else None
    undisturbed = PaperClass(tmp_path / "undisturbed", original)
    undisturbed.grade(source)
    stopped = 0
    for step, action in mishaps(0, 120):
        room = PaperClass(tmp_path / str(step), original)
        was_stopped = interrupted(lambda: room.grade(source), step, action)  # noqa: B023
        room.grade(source)
        assert (views(room), room.marking()) == (views(undisturbed), undisturbed.marking()), step
        stopped += was_stopped
        if action is kill and not was_stopped:
            break
    assert stopped > 5


@needs_fork
def test_an_assignment_cut_short_is_whole_or_absent(tmp_path, paper_assignment, monkeypatch):
    exercises = Assignment.load(paper_assignment).exercises[-1:]
    monkeypatch.setattr(assign, "choose", lambda *_: exercises)
    outcomes = set()
    for step, action in mishaps(1, 5):
        folder = tmp_path / str(step) / "week"
        was_stopped = interrupted(lambda: assign.assign(folder, "", None, None, ""), step, action)  # noqa: B023
        try:
            assign.assign(folder, "", None, None, "")
            outcomes.add("absent")
        except CourseError as error:
            assert "already holds" in str(error)
            outcomes.add("whole")
        assert sorted(path.name for path in folder.iterdir()) == ["handouts", "private"]
        with Gradebook.open(folder) as gradebook:
            assert gradebook.assignment.ticket("") in (folder / "handouts/week.ipynb").read_text()
        if action is kill and not was_stopped:
            break
    assert outcomes == {"whole", "absent"}


def test_a_second_writer_is_refused(paper):
    with Gradebook.open(paper.folder, lock=True), pytest.raises(CourseError, match="another"):
        paper.grade()
    assert len(paper.grade()) == 4


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_text("spoilt" * 99)])
def test_a_lost_record_does_not_wipe_the_grades(paper, spoil):
    paper.send("a.ipynb", "007")
    paper.grade()
    before = views(paper)
    spoil(paper.folder / store.DATABASE)
    with pytest.raises(CourseError, match="restore it"):
        paper.grade()
    assert views(paper) == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_files_keep_their_permissions(paper):
    paper.send("a.ipynb", "007")
    paper.grade()
    paper.mark("1")
    paths = [paper.folder / name for name in ("grades.csv", "marking.csv", "feedback/007.html")]
    for path in paths:
        path.chmod(0o600)
    assert paper.grade()["007"]["score"] == "1"
    assert [path.stat().st_mode & 0o777 for path in paths] == [0o600] * 3


@pytest.fixture
def runs(monkeypatch):
    """Stand in for the kernels: list the seeds that are run, and give T.2 the `verdict`."""

    class Runs(list):
        verdict = Verdict(True, "correct")

    def run_batch(assignment, batch, machine):
        for key, (seed, _) in batch.items():
            seeds.append(seed)
            verdicts = {e.id: Verdict(True, "correct") for e in assignment.exercises}
            yield key, Run(verdicts | {"T.2": seeds.verdict}, [], machine.seconds)

    seeds = Runs()
    monkeypatch.setattr(running, "run_batch", run_batch)
    monkeypatch.setattr(running, "try_solutions", lambda *_: None)
    return seeds


def send_code(paper, student, code, upload):
    notebook = paper.essay(student, "")
    answer("T.2", f"# Answer T.2\nloss = {code}")(notebook)
    paper.hand_in(f"liwei_{student}_{upload}_a.ipynb", notebook)


def test_only_what_changed_is_run_again(paper, runs):
    def count():
        runs.clear()
        paper.grade()
        return len(runs)

    for student in ("4104", "4105"):
        send_code(paper, student, 1, upload=1)
    assert (count(), count()) == (2, 0)
    send_code(paper, "4104", 1, upload=2)
    send_code(paper, "4105", 2, upload=3)
    assert count() == 1
    assignment = Assignment.load(paper.folder)
    assignment.exercises[1].points = 5
    assignment.save(paper.folder)
    assert (count(), paper.grade()["4104"]["T.2"]) == (0, "5")
    assignment.exercises[1].rtol = 0.1
    assignment.save(paper.folder)
    assert count() == 2


def test_a_longer_timeout_gives_failures_another_run(paper, runs):
    runs.verdict = Verdict(False, "your code did not finish")
    send_code(paper, "4104", 1, upload=1)
    assert paper.grade()["4104"]["T.2"] == "0"
    runs.verdict = Verdict(True, "correct")
    assert [paper.grade(seconds=s)["4104"]["T.2"] for s in (20, 60, 20)] == ["0", "2", "2"]


def test_a_held_exercise_has_no_score_until_it_passes_or_is_decided(paper, runs):
    runs.verdict = Verdict(False, "seaborn is not installed", held=True)
    for student in ("4104", "4105"):
        send_code(paper, student, 1, upload=1)
    row = paper.grade()["4104"]
    assert (row["status"], row["score"], row["T.1"], row["T.2"]) == ("held", "", "1", "")
    assert "seaborn" in row["note"]
    assert "seaborn" in paper.marking()[0]["note"]

    paper.mark("1.5", comment="Nearly")
    runs.verdict = Verdict(True, "correct")
    for _ in range(2):
        grades = paper.grade()
        assert (grades["4104"]["T.2"], grades["4105"]["T.2"]) == ("1.5", "2")
    assert "Nearly" in paper.feedback("4104")
    send_code(paper, "4104", 2, upload=2)
    assert paper.grade()["4104"]["T.2"] == "2"


def test_a_file_on_which_the_grader_fails_stops_nobody_else(paper, monkeypatch):
    def sort(assignment, cells, real=answers.sort):
        assert all(cell.source != "Odd" for cell in cells), "odd"
        return real(assignment, cells)

    paper.send("a.ipynb", "007", "Odd")
    paper.send("b.ipynb", "s002")
    with monkeypatch.context() as patch:
        patch.setattr(answers, "sort", sort)
        grades = paper.grade()
    assert (grades["007"]["status"], grades["s002"]["status"]) == ("not graded", "to mark")
    assert "AssertionError" in grades["007"]["note"]
    assert paper.grade()["007"]["status"] == "to mark"


def test_marks_alone_load_nothing_slow():
    program = "import sys, linreg_course.grade; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout
    assert {b"nbformat", b"matplotlib", b"pandas"}.isdisjoint(loaded.split())


def test_a_trial_on_the_solutions_earns_nobody_anything(paper, runs):
    solutions = paper.folder / "private/solutions"
    assert paper.grade(solutions)["s002"]["score"] == "7"
    paper.send("a.ipynb", "007")
    assert paper.grade()["s002"]["status"] == "missing"
    with pytest.raises(CourseError, match="too late for a trial"):
        paper.grade(solutions)


def test_the_folder_can_be_moved(paper, tmp_path, runs):
    send_code(paper, "4104", 1, upload=1)
    before = paper.grade()
    paper.folder = Path(shutil.move(paper.folder, tmp_path / "elsewhere"))
    assert (paper.grade(), len(runs)) == (before, 1)


def test_an_exercise_that_is_no_longer_held_leaves_the_marking_file(paper, runs):
    runs.verdict = Verdict(False, "seaborn is not installed", held=True)
    paper.send("a.ipynb", "007")
    paper.grade()
    assert "Exercise T.2 (code)" in [row["exercise"] for row in paper.marking()]
    runs.verdict = Verdict(True, "correct")
    paper.grade()
    assert "Exercise T.2 (code)" not in [row["exercise"] for row in paper.marking()]


def test_an_exercise_with_no_points_holds_nobody(paper, runs, command):
    runs.verdict = Verdict(False, "seaborn is not installed", held=True)
    paper.send("a.ipynb", "007")
    assert paper.grade()["007"]["status"] == "held"
    command("assign", paper.folder, "--update", "--points", "T.1=0,T.2=0,T.3=0")
    assert paper.grade()["007"]["status"] == "to mark"


def test_an_overrule_below_a_check_that_passes_is_noted(paper, runs):
    runs.verdict = Verdict(True, "correct")
    paper.send("a.ipynb", "007")
    paper.grade()
    with Gradebook.open(paper.folder) as gradebook:
        marks.give(gradebook.record, gradebook.item("007", "T.2", Kind.CODE), 1, "Half right.")
    assert "T.2 passes its check, but you gave it 1" in paper.grade()["007"]["note"]


def test_a_note_is_printed_once_unless_a_score_waits_on_it(paper, capsys):
    paper.send("draft.ipynb", "007", "First.")
    paper.send("final.ipynb", "007", "Second.", hour=1)
    (paper.inbox / "late.ipynb").write_text("")
    (paper.inbox / "s002.ipynb").write_text("")
    paper.grade()
    assert "Zoë Alpha 007: used 'final.ipynb'" in capsys.readouterr().out
    assert "used 'final.ipynb'" in paper.grade()["007"]["note"]
    printed = capsys.readouterr().out
    assert "final.ipynb" not in printed
    for words in ("Earlier notes: 1,", "s002: cannot grade", "fits nobody on the roster"):
        assert words in printed
