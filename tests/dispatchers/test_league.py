"""A slice of the league in benchmarks/, and relations that must hold on any operation."""

import pytest
from league import SIMPLE_RULES, Service, contest, play
from operations import PEOPLE, operation

# Streets and batteries compile their own variants of every dispatcher, and have their own tests.
SLOW_TO_COMPILE = ("streets", "batteries")
SMALL = [
    subject
    for number in range(500, 560)
    if (subject := operation(number, SLOW_TO_COMPILE)).claims < 250
][:18]


def service(subject):
    completion, seconds = play(subject, ["lookahead"], range(2))["lookahead"]
    return Service(completion, seconds - subject.more_notice)


def clearly_worse(one, other):
    points = 100 * (one.completion - other.completion)
    return points < -2.5 or (points < 0.5 and one.seconds > 1.08 * other.seconds)


@pytest.mark.parametrize(
    ("rival", "beats"),
    [
        ((0.90, 970), True),
        ((0.90, 975), False),
        ((0.89, 500), False),
        ((0.911, 1000), True),
        ((0.92, 1001), False),
        ((0.931, 1099), True),
        ((1.00, 1100), False),
    ],
)
def test_what_it_takes_to_win(rival, beats):
    assert Service(*rival).beats(Service(0.9, 1000)) == beats


@pytest.mark.parametrize("subject", SMALL, ids=lambda subject: str(subject.number))
def test_no_simple_rule_beats_lookahead(subject):
    table = contest(subject, "lookahead", SIMPLE_RULES)
    assert [who for who in SIMPLE_RULES if table[who].beats(table["lookahead"])] == [], str(subject)


@pytest.mark.parametrize("number", [subject.number for subject in SMALL[:6]])
def test_more_of_anything_is_never_clearly_worse(number):
    # Noise grows with the notice, and a horizon cuts off claims that are under way. Where people
    # react, better service brings more work.
    base = operation(number, (*SLOW_TO_COMPILE, "noise", "horizon", "windows", *PEOPLE))
    usual = service(base)
    for change in (
        {"couriers": base.couriers + 1 + base.couriers // 2},
        {"max_claims": 2 * base.max_claims},
        {"more_notice": 1200},
        {"more_notice": 3600},
    ):
        assert not clearly_worse(service(base.varied(**change)), usual), f"{base}: {change}"
