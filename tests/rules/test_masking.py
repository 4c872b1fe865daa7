"""Dates and echoes of a page's address are not content. Figures are."""

import pytest

from crawler.rules.masking import Masks


@pytest.mark.parametrize(
    ("block", "figures"),
    [
        ("Showing 61-70 of 73", []),
        ("Page 7", []),
        ("Red (12)", []),
        ("3 March 2025", []),
        ("14 15 16 17 18 19 20", []),
        ("USD 0.9312", ["0.9312"]),
        ("High 31, low 12", ["31", "12"]),
    ],
)
def test_figures(block, figures):
    assert Masks("http://site.test/list?page=7").figures_in(block) == figures


def test_two_days_of_an_empty_calendar_say_the_same():
    def masked(target, text):
        masks = Masks(f"http://site.test{target}")
        return masks.without_dates_and_numbers(masks.without_echoes(masks.without_address(text)))

    assert masked("/day/3?room=blue", "Monday 3rd: blue is free") == masked(
        "/day/4?room=red", "Tuesday 4th: red is free"
    )
