"""The `linreg-course` command. Each subcommand imports what it needs, and no more."""

import argparse
import codecs
import importlib.util
import io
import locale
import os
import signal
import subprocess
import sys
import traceback
from functools import partial
from pathlib import Path

from linreg_course import CourseError

EXTRAS = {"build": "book", "serve": "book", "start": "lab"}


def parser() -> argparse.ArgumentParser:
    """Describe the command line."""
    top = argparse.ArgumentParser(prog="linreg-course", description="A course on least squares.")
    commands = top.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose)

    build = command("build", "build the book as a site or a PDF")
    build.add_argument("out", nargs="?", type=_path, metavar="OUT", help="by default in _build")
    build.add_argument("--pdf", action="store_true", help="build the PDF; needs LaTeX")

    serve = command("serve", "build the site, then serve it on localhost")
    serve.add_argument("--port", type=int, default=8000, help="by default 8000")
    for publishing in (build, serve):
        publishing.add_argument(
            "--no-solutions", dest="solutions", action="store_false", help="publish no solutions"
        )

    start = command("start", "make your own copies of the notebooks, and open them in JupyterLab")
    start.add_argument("folder", type=_path, metavar="DIR", help="notebooks already here are kept")
    start.add_argument("--no-open", action="store_true", help="do not start JupyterLab")

    assign = command("assign", "make hand-outs for a class, or update them")
    assign.add_argument("folder", type=_path, metavar="DIR", help="a folder for this assignment")
    either = assign.add_mutually_exclusive_group()
    either.add_argument("--exercises", default="", metavar="4.1,5", help="exercises or sheets")
    either.add_argument("--update", action="store_true", help="add students, or take corrections")
    assign.add_argument("--points", default="", metavar="4.1=3", help="other than the sheet's")
    assign.add_argument("--sheet", type=_path, metavar="MINE.md", help="a sheet of your own")
    assign.add_argument("--roster", type=_path, metavar="CLASS.csv", help="for data of their own")
    assign.add_argument("--id-column", default="", metavar="HEADING", help="the roster's ids")
    assign.add_argument("--groups", default="", metavar="HEADING", help="the roster's groups")
    assign.add_argument("--column", default="", metavar="TITLE", help="the platform's, for scores")
    assign.add_argument(
        "--install", default="", metavar="URL", help="hand-outs install the course from here"
    )

    wheel = command("wheel", "write the package for students, with no solutions in it")
    wheel.add_argument("out", nargs="?", type=_path, default=".", metavar="OUT", help="a folder")

    grade = command("grade", "grade what was handed in, and add it to what DIR has")
    grade.add_argument("folder", type=_path, metavar="DIR", help="the folder that assign made")
    grade.add_argument(
        "submissions",
        nargs="?",
        type=_path,
        metavar="SUBMISSIONS",
        help="a folder, zip or notebook",
    )
    decision = partial(grade.add_argument, action="append", default=[])
    decision("--use", nargs="+", metavar=("FILE ID", "ID"), help="count this file for these ids")
    decision("--ignore", metavar="FILE", help="count this file for nobody")
    grade.add_argument(
        "--roster", type=_path, metavar="EXPORT", help="the platform's latest export"
    )
    grade.add_argument("--uploaded", action="store_true", help="note that upload/ has been sent")
    decision("--adjust", metavar="ID=-2", help="or ID=+1, ID=7, ID=excused, ID=none")
    grade.add_argument(
        "--reason", default="", metavar="TEXT", help="for --adjust; students read it"
    )
    several = partial(grade.add_argument, action="extend", nargs="+", default=[], type=_path)
    several("--marks", metavar="OUT_OR_CSV", help="take in assistants' marks")
    grade.add_argument(
        "--solutions", action=argparse.BooleanOptionalAction, help="put them in the feedback"
    )
    grade.add_argument("--timeout", type=_positive, default=20, help="seconds an exercise (20)")
    grade.add_argument("--jobs", type=_positive, help="submissions at once (a core each, up to 4)")
    grade.add_argument("--rerun", action="store_true", help="judge every answer again")
    grade.add_argument("--trust", action="store_true", help="run even where there is no sandbox")

    mark = command("mark", "mark written answers and overrule checks, in your browser")
    mark.add_argument("folder", type=_path, metavar="DIR", help="a folder that has been graded")
    mark.add_argument("--port", type=_positive, default=0, metavar="N", help="by default any")
    mark.add_argument("--no-open", action="store_true", help="only print the page's address")
    mark.add_argument("--as", dest="marker", default="", metavar="NAME", help="who is marking")

    share = command("share", "make a folder in which an assistant marks, on their own machine")
    share.add_argument("folder", type=_path, metavar="DIR", help="a folder that has been graded")
    share.add_argument("out", type=_path, metavar="OUT", help="a new folder")
    share.add_argument("--exercises", default="", metavar="1.5,1.6", help="by default all")
    share.add_argument("--anonymous", action="store_true", help="leave out names and ids")

    verify = command("verify", "try a sheet's checks on its solutions, starters and wrong answers")
    verify.add_argument("sheet", type=_path, metavar="SHEET.md")
    verify.add_argument(
        "--try", dest="trial", nargs=2, metavar=("EXERCISE", "ANSWER.py"), help="judge one answer"
    )
    return top


def _path(text: str) -> Path:
    """Refuse what Windows' shells make of two common ways to type a path."""
    if sys.platform == "win32" and '"' in text:
        raise argparse.ArgumentTypeError("remove the backslash before the path's closing quote")
    if sys.platform == "win32" and "*" in text:
        raise argparse.ArgumentTypeError("Windows does not expand *; name one file or folder")
    return Path(text)


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def run(args: argparse.Namespace) -> None:
    """Carry out one subcommand."""
    if args.command not in EXTRAS:  # a sheet's plots must open no window
        os.environ["MPLBACKEND"] = "agg"
    COMMANDS[args.command](args)


def _build(args: argparse.Namespace) -> None:
    if args.pdf:
        from linreg_course.publish import pdf

        pdf.build(args.out, args.solutions)
    else:
        from linreg_course.publish import site

        site.build(args.out, args.solutions)


def _serve(args: argparse.Namespace) -> None:
    from linreg_course.publish import site

    site.serve(args.port, args.solutions)


def _start(args: argparse.Namespace) -> None:
    from linreg_course.notebooks import learner

    learner.start(args.folder, open_lab=not args.no_open)


def _assign(args: argparse.Namespace) -> None:
    if args.update:
        from linreg_course.classroom import update
        from linreg_course.scores.gradebook import Gradebook

        changes = args.sheet, args.roster, args.points, args.install, args.id_column
        with Gradebook.open(args.folder, lock=True) as gradebook:
            update.update(
                gradebook.assignment, gradebook.record, *changes, args.column, args.groups
            )
    else:
        from linreg_course.classroom import assign

        options = args.roster, args.install, args.id_column, args.points
        assign.assign(args.folder, args.exercises, args.sheet, *options, args.column, args.groups)


def _wheel(args: argparse.Namespace) -> None:
    from linreg_course.publish import wheel

    args.out.mkdir(parents=True, exist_ok=True)
    wheel.write(args.out, solutions=False)
    print(f"Wrote {args.out / wheel.NAME}. Keep its name, which pip reads.")


def _grade(args: argparse.Namespace) -> None:
    from linreg_course import grade

    if any(len(use) < 2 for use in args.use):
        raise CourseError("--use needs a file, and then one id or more")
    if args.reason and not args.adjust:
        raise CourseError("--reason goes with --adjust")
    decisions = [*args.use, *([file] for file in args.ignore)]
    grade.grade(
        args.folder,
        args.submissions,
        args.timeout,
        args.jobs,
        args.trust,
        decisions,
        roster=args.roster,
        uploaded=args.uploaded,
        marked=args.marks,
        adjust=args.adjust,
        reason=args.reason,
        solutions=args.solutions,
        rerun=args.rerun,
    )


def _mark(args: argparse.Namespace) -> None:
    from linreg_course.marking import server

    server.mark(args.folder, args.port, open_browser=not args.no_open, marker=args.marker)


def _share(args: argparse.Namespace) -> None:
    from linreg_course import share

    share.share(args.folder, args.out, args.exercises, args.anonymous)


def _verify(args: argparse.Namespace) -> None:
    from linreg_course.exercises import verify

    if args.trial:
        exercise, file = args.trial
        code = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
        verify.try_answer(args.sheet, exercise, importlib.util.decode_source(code))
    else:
        verify.verify(args.sheet)


COMMANDS = {
    "build": _build,
    "serve": _serve,
    "start": _start,
    "assign": _assign,
    "wheel": _wheel,
    "grade": _grade,
    "mark": _mark,
    "share": _share,
    "verify": _verify,
}


def _what_to_install(command: str, error: ImportError) -> str:
    """Blame an extra only for a library that the course itself imports, and that is absent."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    packages = [frame.f_globals.get("__name__", "").partition(".")[0] for frame in frames]
    importer = [package for package in packages if package != "importlib"][-1]
    if importer not in ("linreg_course", "linreg"):
        return f"{importer} cannot be loaded ({error}); upgrade it, or install what it lacks"
    if not isinstance(error, ModuleNotFoundError) or "." in (error.name or ""):
        return f"{error}; upgrade that library"
    extra = EXTRAS.get(command, "teach")
    return (
        f"{command} needs {error.name}, which comes with the extra [{extra}]; "
        f'in the folder of the course, run: python -m pip install ".[{extra}]"'
    )


def _in_utf8_mode() -> int:
    """Run the command in a new Python, whose `open` reads a sheet's data alike on every system."""
    program = "import sys; from linreg_course import cli; sys.exit(cli.main())"
    process = subprocess.Popen([sys.executable, "-X", "utf8", "-P", "-c", program, *sys.argv[1:]])
    # Ctrl+C and Windows' Ctrl+Break reach that process too, and it needs time to tidy up.
    for key in (signal.SIGINT, getattr(signal, "SIGBREAK", signal.SIGINT)):
        signal.signal(key, signal.SIG_IGN)
    return process.wait()


def main(argv: list[str] | None = None) -> int:
    """Run the command, and turn a user's mistake into one line."""
    args = parser().parse_args(argv)
    is_utf8 = codecs.lookup(locale.getpreferredencoding(False)).name == "utf-8"
    if argv is None and args.command not in EXTRAS and not is_utf8:
        return _in_utf8_mode()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a student's name must not stop a batch
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        run(args)
    except ImportError as error:
        message = _what_to_install(args.command, error)
    except (CourseError, OSError) as error:
        message = str(error)
    except KeyboardInterrupt:
        return 130
    else:
        return 0
    print(f"linreg-course: {message}", file=sys.stderr)
    return 1
