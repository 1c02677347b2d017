"""Put into words what the instructor should know about a result, or a marker about an answer."""

from linreg_course.record.store import Kind, Mark
from linreg_course.scores.results import MAX_WORDS, ExerciseResult, Item, Result, number


def on_result(result: Result) -> list[str]:
    """Return the notes on a row of grades.csv."""
    on_files, resubmission = result.notes, on_resubmission(result)
    if resubmission and result.earlier:  # the earlier file has not been passed over yet
        passed_over = result.earlier.choice.submission
        on_files = [note for note in on_files if passed_over and passed_over.file.key not in note]
    notes = [result.lateness, resubmission, str(result.adjustment or ""), *on_files]
    return [*filter(None, notes), *(note for part in result.parts for note in _on_part(part))]


def on_resubmission(result: Result) -> str:
    """Give both scores, if a late file waits for the instructor."""
    if not (earlier := result.earlier) or result.is_overridden:
        return ""
    is_open = any(part.is_held or part.is_unmarked for part in result.parts)
    return (
        f"{earlier.choice.submission} earned {number(earlier.earned)}, and the late "
        f"{result.choice.submission} earns {number(result.earned)}"
        f"{' so far, with answers still to mark' if is_open else ''}; choose one"
    )


def participant(result: Result) -> str:
    """Stand for a student whom the platform hides."""
    origin = result.choice.origin or result.choice.account
    return f"Participant {origin.user}" if origin and origin.is_anonymous else "A participant"


def _on_part(part: ExerciseResult) -> list[str]:
    exercise, notes = part.exercise, []
    if part.is_held and part.verdict.held:
        notes.append(f"{exercise.id} is held: {part.verdict.message}")
    for item in part.items:
        if item.dispute:
            notes.append(f"{item.exercise} has two marks that differ")
        elif item.is_too_high and item.out_of:
            notes.append(f"{item.exercise} has a mark that is now too high")
        elif item.outdated and item.out_of:
            notes.append(f"{item.exercise} has changed since it was marked")
    # A check that was corrected after an appeal may give more than the appeal did.
    given = part.code.points if part.code else None
    if given is not None and given < part.checked:
        earns = "passes its check" if part.verdict.right else f"earns {part.checked} by its checks"
        notes.append(f"{exercise.id} {earns}, but you gave it {number(given)}")
    return notes


def why_it_waits(item: Item, part: ExerciseResult) -> str:
    """Say why an item waits for a marker; "" if it does not, or has just not been marked yet."""
    if dispute := item.dispute:
        return (
            f"marked twice, as {' and as '.join(map(_signed, dispute))}; give the one that counts"
        )
    notes = []
    if item.kind == Kind.CODE and part.is_held and part.verdict.held:
        notes.append(f"held: {part.verdict.message}")
    if item.is_unplaced and item.is_unmarked:
        notes.append("nothing is written under this part's label, so all of the exercise is shown")
    if (old := item.outdated) and item.is_for(old):
        notes.append(f"it was marked {quote(old)}, and is now out of {item.out_of}")
    elif old:
        words = old.words[:MAX_WORDS]
        notes.append(f"the answer has changed since it was marked {quote(old)}; it was: {words}")
    return "; ".join(notes)


def _signed(mark: Mark) -> str:
    return quote(mark) + (f" by {mark.marker}" if mark.marker else "")


def quote(mark: Mark) -> str:
    """Return a mark's points and comment, as in: 2 ("Why?")."""
    return (number(mark.points) or "blank") + (f' ("{mark.comment}")' if mark.comment else "")
