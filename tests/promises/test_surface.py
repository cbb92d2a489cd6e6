import pytest

from tests.promises import surface


def test_what_a_program_may_rely_on_is_still_there():
    assert surface.broken(surface.pinned(), surface.current()) == []


def test_nothing_becomes_public_by_accident():
    added = sorted(set(surface.current()) - set(surface.pinned()))
    assert added == [], "If these are meant to be kept for good, run `python -m tests.promises.surface`"


@pytest.mark.parametrize(
    ("new", "fits"),
    [
        ("f(a, b=1, d=0, *, c=2, e=None)", True),
        ("f(a=0, b=1, c=2)", True),
        ("g(a, b=1, *, c=2)", False),
        ("f(x, b=1, *, c=2)", False),
        ("f(a, /, b=1, *, c=2)", False),
        ("f(a, d=0, b=1, *, c=2)", False),
        ("f(a, *, b=1, c=2)", False),
        ("f(a, b=3, *, c=2)", False),
        ("f(a, b, *, c=2)", False),
        ("f(a, b=1)", False),
        ("f(a, b=1, *, c=2, d)", False),
        ("f", False),
    ],
)
def test_a_signature_may_only_grow(new, fits):
    assert (surface.broken(["f(a, b=1, *, c=2)"], [new]) == []) is fits


def test_a_command_may_gain_a_flag_but_not_a_required_one():
    assert surface.broken(["x()", "x --a VALUE required"], ["x()", "x --a VALUE", "x --b"]) == []
    assert surface.broken(["x()"], ["x()", "x --b VALUE required"]) == ["x --b VALUE required"]
    assert surface.broken(["x()", "x --a"], ["x()"]) == ["x --a"]
