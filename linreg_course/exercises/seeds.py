"""From a student's id to the seed of their data, in the same way in a notebook and in grading."""

import hmac

from linreg_course import student_ids


class MissingIdError(Exception):
    """The notebook for a whole class does not say yet whose it is."""

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows this in place of a traceback."""
        return [str(self)]


def for_student(student_id: object, salt: str) -> int:
    """Return a seed. Capitals, padding and leading zeros in the id make no difference."""
    if not (typed := str(student_id).strip()):
        raise MissingIdError(
            'Type your id between the quotation marks of STUDENT = "" near the top of the '
            "notebook, then run all cells again."
        )
    message = student_ids.normal_form(typed).encode(errors="replace")
    return int(hmac.digest(salt.encode(), message, "sha256").hex()[:8], 16)
