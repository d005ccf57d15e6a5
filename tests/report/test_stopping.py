"""Which cells of a table go on being sampled."""

from msgspec.structs import replace

from feedbench.analysis.stopping import undecided
from feedbench.sampling.records import Cell
from made_up import made_up


def test_only_undecided_cases_within_their_budget_are_sampled_on():
    result = made_up({"clear": 3, "close": 1.02}, wobble=0.02)
    assert {cell.case for cell in undecided(result)} == {"close/1K/16", "close/4K/16"}
    result.plan = replace(result.plan, budget=0.3)
    assert undecided(result) == {Cell("close/1K/16", "old"), Cell("close/1K/16", "new")}


def test_a_decided_candidate_drops_out_while_the_others_go_on():
    result = made_up({"a": 1.02}, labels=["close", "clear"], wobble=0.02)
    assert {cell.target for cell in undecided(result)} == {"old", "close"}
