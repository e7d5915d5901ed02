"""What a section can count on from the panel."""

import pytest

from builders import pairs
from slicer_dataset_doctor import check
from slicer_dataset_doctor.api.background import in_child


@pytest.fixture
def section(user):
    return user.panel.add_section("extra", "Extra", independent=True)


def test_work_runs_in_a_child_and_returns_its_result(user, section, src):
    results = []
    section.runner.start("Checking", in_child(check, pairs(src), patch="8"), results.append)
    assert not section.body.enabled
    user.wait()
    assert section.body.enabled
    assert results == [check(src, patch="8")]


def test_an_error_of_the_child_is_shown_without_a_traceback(user, section, src):
    user.will_answer(True)
    section.runner.start("Checking", in_child(check, src))
    user.wait()
    assert str(src) in user.dialogs[0]
    assert "Traceback" not in user.dialogs[0]


def test_cancel_ends_the_child(user, section, src):
    results = []
    section.runner.start("Checking", in_child(check, pairs(src)), results.append)
    user.wait(user.children)
    user.click("extraCancel")
    assert (user.children(), results) == ([], [])


def test_a_child_that_dies_is_reported(user, section, src):
    user.will_answer(True)
    section.runner.start("Checking", in_child(check, pairs(src)))
    user.wait(user.children)
    user.children()[0].kill()
    user.wait()
    assert "ended unexpectedly" in user.dialogs[0]


def test_an_error_in_a_slot_reaches_the_user(user, section):
    from DatasetDoctorLib.panel import widgets

    section.layout.addWidget(widgets.button("divide", "Divide", "Fails.", lambda: 1 / 0))
    user.will_answer(True)
    user.click("divide")
    assert "division by zero" in user.dialogs[0]
