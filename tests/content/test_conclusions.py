"""The conclusions that we wrote by hand are true of the committed results.

If one of these fails after `make figures`, rewrite the pages that its name or comment gives.
"""

import numpy as np
import pandas as pd
import pytest
from cells import NOTEBOOKS
from scipy import stats

YES, NO, UNCLEAR = "reproduced", "not reproduced", "inconclusive"
LOW, MIDDLE, HIGH = SDS = "sd 0.32", "sd 0.64", "sd 1.28"
STEADY, DRIFT, TARGETING = "Steady means", "A shared drift", "Hidden targeting"
ADAPTED, ONE_DRAW, IMPORTANCE = "DATS, adapted", "TS, one draw a batch", "TS, importance weights"
FOUR = "TS", "DATS", "TS-DR", "TS-IPW"
WARM = "TS, own sds, warm-up"


def committed(name, *index):
    path = NOTEBOOKS[0].parents[1] / "figures" / f"{name}.csv"
    return pd.read_csv(path, index_col=list(index)).sort_index()


def below(ours, theirs, measure="regret"):
    """Whether two rows' 95% intervals lie apart, with ours the lower."""
    return ours[f"{measure}_high"] < theirs[f"{measure}_low"]


def overlap(ours, theirs, measure="regret"):
    return not (below(ours, theirs, measure) or below(theirs, ours, measure))


def test_the_verdicts_that_the_readme_the_report_and_the_front_page_retell():
    claims = committed("claims", "claim")
    assert set(claims.verdict[claims.source.str.endswith("B.1")]) == {YES}
    for claim, expected in {
        "On the six arms, DATS has less regret than TS": [NO, UNCLEAR],
        "On the six arms, DATS identifies the best arm sooner than TS": [NO, YES],
        "On the synthetic domains, DATS has less regret than TS": [NO, NO],
        "DATS is less sensitive to its setting than TS-IPW and TS-DR": [UNCLEAR, YES],
        "DATS beats TS-IPW and TS-DR, when all are tuned": [UNCLEAR, YES],
    }.items():
        assert claims.loc[claim, ["verdict", "closest_reading"]].tolist() == expected, claim


def test_chapter_00_on_why_thompson_sampling_does_not_mind():
    table = committed("start_given", "given", "estimator")
    centre, average = (table.loc["estimate", x] for x in ("The belief's centre", "The average"))
    assert (centre.error.abs() < 1.5 * (centre.error_high - centre.error)).all()
    assert average.sort_values("x").error_high.iloc[0] < -0.2
    assert (table.loc["truth", "The average"].error_high < 0).all()
    assert table.loc["truth", "The belief's centre"].error.abs().max() > 0.1


def test_chapter_01_after_a_bandit():  # also the README
    table = committed("toy_after_a_bandit", "estimator")
    times = table / table.loc["Sample average"]
    assert [times.bias["ADR"], times.width["ADR"]] == pytest.approx([0.5, 1.1], abs=0.06)
    assert (table.below + table.above).idxmax() == "Sample average"
    assert times.width["DR"] > 1.4 and table.bias_low["DR"] < 0 < table.bias_high["DR"]
    extra = table.below - 0.025
    assert extra["Sample average"] > 0.025 and extra["ADR"] < extra["Sample average"] / 4


def test_chapter_02_on_how_long_the_standard_error_is_too_small():
    missed = committed("steps_sigma", "round").missed_low
    assert (missed.loc[:250] > 0.05).all() and (missed.loc[1000:] < 0.05).all()


def test_chapter_03_with_the_same_start():  # also the README, the report and the front page
    table = committed("semisynthetic_starts", "start", "noise", "policy")
    for (start, _), rows in table.groupby(["start", "noise"]):
        ts, dats, dr, ipw = (rows.xs(x, level="policy").iloc[0] for x in FOUR)
        assert below(ts, dats) and dats.regret < min(dr.regret, ipw.regret)
        assert ts.time_to_correct_stop < dats.time_to_correct_stop
        if start not in ("0", "6"):
            assert below(dats, dr) and below(dats, ipw)
            assert 1.15 < dats.regret / ts.regret < 2.25 and dats.lost_best < 0.1
    assert table.lost_best["0", HIGH, "DATS"] > 0.4


def test_chapter_03_under_the_closest_reading():  # also the report
    table = committed("semisynthetic_closest", "noise", "policy")
    pairs = {sd: (table.loc[sd, "DATS"], table.loc[sd, "TS, own sds"]) for sd in SDS}
    assert below(*pairs[LOW]) and overlap(*pairs[MIDDLE]) and overlap(*pairs[HIGH])
    assert below(table.loc[LOW, "DATS"], table.loc[LOW, "UCB"])
    assert all(below(*pair, "time_to_correct_stop") for pair in pairs.values())


def test_chapter_04():
    table = committed("sensitivity_table", "variant", "policy").loc["closest reading"]
    equal, root = (table[table.index.str.startswith(x)] for x in ("TS-", "DATS"))
    assert root.regret_high.max() < equal.regret_low.min()
    assert table.regret[["TS, own sds", "UCB"]].max() < root.regret.min()
    assert np.ptp(root.regret) < 0.06 * root.regret.min()
    for name in "TS-IPW", "TS-DR":
        small, large = table.loc[f"{name}, γ = 0.01"], table.loc[f"{name}, γ = 0.1"]
        assert large.regret / small.regret == pytest.approx(2 / 3, abs=0.05)
        assert below(large, small, "stop_time")
    small, large = (table.loc[f"DATS-clipping, δ = {delta}"] for delta in (0.001, 0.02))
    assert below(large, small, "stop_time") and 0.22 < large.stopped_wrong < 0.28
    assert below(table.loc["DATS, γ = 0.01"], table.loc["TS, own sds"], "stop_time")
    assert round(table.regret["DATS, γ = 0.1"] / table.regret["TS-DR, γ = 0.1"], 1) == 0.8
    moves = committed("sensitivity_ranges", "variant", "policy").estimate["closest reading"]
    assert moves["DATS"] < moves["TS-DR"] / 3
    assert moves["TS-DR"] < moves["DATS-clipping"] < moves["TS-IPW"]


def test_chapter_05():
    lost = committed("synthetic", "policy").lost_best["DATS"]
    assert [round(lost.min(), 2), round(lost.max(), 2)] == [0.44, 0.80]
    for _, rows in committed("synthetic_averages", "policy").groupby("spread"):
        dats, ts = rows.loc["DATS"], rows.loc["TS, known sd"]
        assert dats.stop_time < ts.stop_time and dats.time_to_correct_stop > ts.time_to_correct_stop
        closest, rival = rows.loc["DATS, closest"], rows.loc["TS, own sds"]
        assert closest.regret > rival.regret
        assert closest.time_to_correct_stop < rival.time_to_correct_stop


def test_chapter_05_on_other_arms():  # also the README and the report
    table = committed("synthetic_other_arms", "kappa", "policy", "arms")
    ts, own, dats, dr = (table.loc[1, x] for x in ("TS, pooled sd", "TS, own sds", "DATS", "TS-DR"))
    noisy, time = "The best arm is noisy", "time_to_correct_stop"
    assert list(ts.index[ts.regret > dats.regret]) == [noisy] and (dats.regret < dr.regret).all()
    assert {*ts.index[~below(ts, dats)]} == {noisy, "Charity", "Rare purchases", "Far apart"}
    assert round(ts.regret[noisy] / dats.regret[noisy]) == 3
    assert overlap(own.loc[noisy], dats.loc[noisy])
    assert table.regret.xs("Far apart", level="arms").idxmin() == (0.7, "DATS")
    assert (ts[time] < dats[time])[["Effort", "E-mail"]].all()
    assert below(dats, ts, time)[["Rare purchases", noisy]].all()
    quickest = table[time].unstack("policy").groupby("arms").min()
    longer = quickest["DATS"] / quickest[["TS, pooled sd", "TS, own sds"]].min(axis=1)
    assert (longer[["Effort", "E-mail"]] > 1.25).all()
    assert longer.drop(["Effort", "E-mail"]).between(0.9, 1.1).all()
    poor = "A poor arm is noisy"
    assert round(dats.regret[poor] / ts.regret[poor]) == 3
    assert below(dats, ts, "stopped_wrong")[[poor, noisy]].all()
    assert list(dats.index[~below(dats, dr)]) == ["Charity"]


def test_chapter_07_gives_both_slopes():
    regret = committed("k_arms_rate", "policy", "horizon").estimate.unstack()
    assert np.log10(regret[100_000] / regret[10_000]).round(2).tolist() == [0.85, 0.11]


def test_chapter_08s_advice():
    table = committed("guarded_patterns", "allocation", "pattern")
    even, protected, greedy = (
        table.loc[x] for x in ("Even split", "Protected control", "Plain TS")
    )
    for pattern in "One winner among four", "One winner among ten":
        assert protected.power[pattern] == table.power.xs(pattern, level="pattern").max()
        assert protected.power[pattern] > even.power_high[pattern]
        assert protected.regret_high[pattern] < 1
    for pattern in "Two arms", "A harmful treatment":
        assert even.power_high[pattern] >= table.power.xs(pattern, level="pattern").max()
        assert even.power[pattern] > protected.power[pattern]
        half = table.loc["Floor 0.5", pattern]
        assert half.power > even.power[pattern] - 0.1 and half.regret < 0.7
    assert even.power_low["A harmful treatment"] > protected.power_high["A harmful treatment"]
    assert protected.power["One harmful among four"] < even.power["One harmful among four"] / 2
    power = table.power.unstack()
    shortfall = (power.max() - power).max(axis=1)
    assert list(shortfall.index[shortfall < 0.15]) == ["Larger control"]
    alike = "Several similar winners"
    assert set(power[[alike, "One harmful among four"]].idxmax()) == {"Larger control"}
    assert protected.regret[alike] > 0.95 and protected.power[alike] < even.power_high[alike]
    assert greedy.regret.sort_index().equals(table.regret.groupby("pattern").min())


def test_chapter_09s_even_split_follows_the_textbook_formula():
    even = committed("yours_rounds", "policy").loc["Even split"]
    stderr = np.sqrt(even["round"] ** -1.0 * 4 * (0.05 * 0.95 + 0.055 * 0.945))
    formula = stats.norm.cdf(0.005 / stderr - 2.394)
    assert even.textbook.to_numpy() == pytest.approx(formula, abs=1e-4)
    assert (abs(even.power - formula) < 3 * np.sqrt(formula * (1 - formula) / 200)).all()


def test_chapter_08_on_clicks_and_revenue():
    table = committed("guarded_advice", "allocation", "rewards")
    protected, even = table.loc["Protected control"], table.loc["Even split"]
    assert protected.power.equals(table.power.groupby("rewards").max())
    assert protected.regret.between(0.63, 0.77).all()
    assert (protected.second_power < even.second_power).all()
    assert 0.22 < table.false_at_any_look.max() <= 0.25
    assert table.planned_false_winner.max() < 0.05
    assert table.power["Plain TS"].max() < 0.2 and table.power["Plain TS", "revenue"] < 0.02
    assert round(table.overstated.drop("Plain TS").max(), 1) == 1.6 < 2 < table.overstated.max()


def test_chapter_08_on_dats():
    for _, card in committed("guarded_scorecard", "policy").groupby("noise"):
        assert card.lost_best["DATS"] < 0.03 and below(card.loc["Plain TS"], card.loc["DATS"])
        assert all(
            overlap(card.loc["Guarded DATS"], card.loc[x]) for x in ("Guarded TS", "Plain TS")
        )


def test_chapter_10_on_speed():  # also the README, the report and the front page
    table = committed("readings_speeds", "policy", "noise", "kappa", "gamma")
    dats, warm = table.loc["DATS"], table.loc[WARM]
    assert [overlap(dats.loc[key], warm.loc[key], "time") for key in dats.index] == [True] * 12
    assert dats.time[HIGH].idxmax() == warm.time[HIGH].idxmax() == (0.7, 0.01)
    curves = committed("readings_stopping", "noise", "policy").loc[HIGH]
    at_95 = curves[abs(curves.stop_at - 0.95) < 0.001].stop_time
    assert at_95[WARM] < at_95["DATS"] < at_95["TS, pooled sd"]  # which has κ = 1
    for sd in LOW, MIDDLE:
        assert 3 * dats.time[sd, 0.7, 0.01] < table.time["TS, own sds", sd, 1, 0]


def test_chapter_10_on_regret():  # also the report
    regret = committed("readings_regrets", "policy", "kappa", "gamma", "noise").regret.unstack()
    dats, warm = regret.loc["DATS"], regret.loc[WARM]
    assert dats.sum(axis=1).idxmin() == warm.sum(axis=1).idxmin() == (0.7, 0.01)
    ratios = warm.loc[0.7, 0.01] / dats.loc[0.7, 0.01]
    assert ratios[list(SDS)].tolist() == pytest.approx([1, 0.75, 0.75], abs=0.08)
    assert (regret.loc["TS, pooled sd", 1, 0] < dats.min()).all() and (
        warm.min() < dats.min()
    ).all()
    cost = [each.xs(0.1, level="gamma") - each.xs(0.01, level="gamma") for each in (dats, warm)]
    assert (cost[0] < cost[1]).all(axis=None)
    assert (dats < warm).xs(0.1, level="gamma")[[LOW, MIDDLE]].all(axis=None)

    ladder = committed("readings_ladder", "step", "sd").regret
    assert (ladder["No warm-up"] / ladder["TS with known sd"]).between(1.9, 2.6).all()
    grid, rivals = committed("readings_grid", "change"), committed("readings_baselines", "policy")
    assert grid.regret.min() > rivals.regret["TS, known sd"]
    assert (abs(grid.regret / rivals.regret["TS, own sds"] - 1) < 0.03).sum() >= 3


def test_chapter_11_has_the_three_misses_that_it_explains():
    table = committed("build_published", "estimator", "means", "rounds")
    missed = {
        (measure, *key)
        for key, row in table.iterrows()
        for measure in ("rmse", "covers")
        if not row[f"{measure}_low"] <= row[f"{measure}_published"] <= row[f"{measure}_high"]
    }
    averages = {("covers", "Sample average", "apart", rounds) for rounds in (1_000, 5_000)}
    assert missed == {("rmse", "Two-point, 0.7", "equal", 1_000), *averages}


def test_chapter_12s_race():  # also the README and the report
    table = committed("propensities_race", "world", "policy")
    steady, drift, hidden = (table.loc[world] for world in (STEADY, DRIFT, TARGETING))
    assert steady.regret.sort_values().index.tolist() == ["TS", ONE_DRAW, ADAPTED, "TS-DR"]
    assert drift.regret[ADAPTED] / drift.regret["TS"] == pytest.approx(5 / 6, abs=0.03)
    assert drift.regret["TS, batch intercepts"] < drift.regret[ADAPTED] / 2
    assert drift.regret.idxmax() == ONE_DRAW
    times = hidden.regret / hidden.regret[ADAPTED]
    assert [times["TS"], times[IMPORTANCE]] == pytest.approx([2.5, 0.5], rel=0.1)
    assert (1 - hidden.ends_on_best[["TS", ADAPTED]]).round(2).tolist() == [0.16, 0.03]
    assert hidden.kappa["TS"] == 0 < hidden.gamma["TS"]
    assert overlap(hidden.loc[ONE_DRAW], hidden.loc[ADAPTED])
    assert overlap(hidden.loc[IMPORTANCE], hidden.loc["TS, sees the trait"])
    assert table.kappa.max() < 2 and table.gamma.max() < 0.3  # the far edges of the grid


def test_chapter_12_on_what_dats_needs():  # also the README and the report
    table = committed("propensities_attempts", "settings", "policy")
    tuned, untuned = table.loc["Tuned"], table.loc["Untuned"]
    assert overlap(tuned.loc["DATS, no log"], tuned.loc["TS"])
    assert below(untuned.loc["TS"], untuned.loc["DATS, no log"])
    for rows in tuned, untuned:
        assert below(rows.loc[ADAPTED], rows.loc["DATS, paper's weights"])
        assert below(rows.loc["DATS, paper's weights"], rows.loc["TS"])
        assert below(rows.loc[IMPORTANCE], rows.loc[ADAPTED])
    assert round(untuned.regret["TS"] / untuned.regret[ADAPTED]) == 8
    assert (untuned.regret / tuned.regret)[[IMPORTANCE, ONE_DRAW]].max() < 1.25
    assert table.kappa.max() < 2 and table.gamma.max() < 0.3


def test_chapter_12_on_when_the_order_changes():  # also the report
    regret = committed("propensities_favoured", "gap", "policy").regret
    assert regret[0, "TS"] < regret[0, ADAPTED]
    assert round(regret[0.08, "TS"] / regret[0.08, ADAPTED]) == 4
    ends = committed("propensities_effect", "effect", "policy")
    assert below(ends.loc[0, "TS"], ends.loc[0, ADAPTED])
    assert overlap(ends.loc[0.1, "TS"], ends.loc[0.1, ADAPTED])
    assert all(below(ends.loc[x, ADAPTED], ends.loc[x, "TS"]) for x in (0.2, 0.4, 0.8))
    drift = committed("propensities_drift", "policy", "change").loc["TS"]
    assert (drift.lead_low[[-6, -2]] > 0).all() and (drift.lead_high[[2, 6]] < 0).all()


def test_by_the_time_of_any_stop_our_default_dats_is_quicker_at_high_noise():  # the report
    times = committed("semisynthetic_table", "noise", "policy").stop_time[HIGH]
    assert times["DATS"] < times["TS, known sd"]
