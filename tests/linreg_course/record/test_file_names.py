"""A student's id becomes a file's name on any system."""

import pytest

from linreg_course.record.assignment import file_name


@pytest.mark.parametrize("student", ["con", "Con.Smith", "aux", "NUL", "prn.a@b.org", "com1"])
def test_the_name_of_a_windows_device_is_avoided(student):
    assert file_name(student).startswith(f"_{student}-")


@pytest.mark.parametrize("student", ["connor", "a.con", "com10", "s001"])
def test_any_other_plain_id_is_kept(student):
    assert file_name(student) == student
