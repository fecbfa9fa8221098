"""A flawed log gets the warning or the advice that fits its values, and a clean one gets none."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from paperlib import Bernoulli, Thompson, estimate, read_log, simulate
from paperlib.logs import LogWarning, load

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
ROWS = 1_200


@pytest.fixture(scope="module")
def full():
    arms = Bernoulli([0.2, 0.25, 0.4], labels=list("ABC"))
    result = simulate(Thompson(gamma=0.3), arms, ROWS, 1, batch_size=100)
    return result.log(0, labels=True).reset_index(drop=True)


@pytest.fixture
def bare(full):
    return full[["arm", "reward"]]


@pytest.fixture
def pi(full):
    return np.array([full.at[row, f"p_{arm}"] for row, arm in enumerate(full.arm)])


KEYS = {
    "round": lambda rng: np.arange(ROWS),
    "timestamp": lambda rng: pd.to_datetime(np.sort(rng.integers(50_000, size=ROWS)), unit="s"),
    "event": lambda rng: [f"e{n:x}" for n in rng.permutation(ROWS)],
    "reward": lambda rng: rng.normal(size=ROWS),
}
COPIES = {
    "each twice": lambda log: log.loc[log.index.repeat(2)],
    "each thrice": lambda log: log.loc[log.index.repeat(3)],
    "appended": lambda log: pd.concat([log, log]),
    "overlapping exports": lambda log: pd.concat([log[:700], log[500:]]),
    "retries": lambda log: pd.concat([log, log[::20]]).sort_index(),
}


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("copies", COPIES)
def test_repeated_rows_are_counted_and_kept(full, key, copies):
    clean = full.assign(**{key: KEYS[key](np.random.default_rng(0))})
    assert load(clean).warnings == []
    flawed = COPIES[copies](clean)
    log = load(flawed)
    count = int(log.warnings[-1].split()[0].replace(",", ""))
    assert count == pytest.approx(len(flawed) - ROWS, abs=25 * (key == "timestamp"))
    assert len(log.arms) == len(flawed) and log.doubts


def test_copies_show_even_where_nothing_tells_the_rounds_apart(bare):
    daily = bare.assign(day=np.arange(ROWS) // 100)
    for flawed in (COPIES["each twice"](bare), COPIES["appended"](daily)):
        assert load(flawed).warnings[-1].startswith("1,200 of the 2,400 rows seem to repeat")


def test_one_repeated_round_is_mentioned_but_bars_no_verdict(bare):
    log = load(bare.rename_axis("round").loc[[0, *range(ROWS)]])
    assert log.warnings[0].startswith("1 of the 1,201 rows") and not log.doubts


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("per_value", [1.1, 3, 100])
def test_rows_that_are_alike_by_chance_raise_no_warning(bare, seed, per_value):
    rng = np.random.default_rng(seed)
    values = rng.integers(ROWS / per_value, size=ROWS)
    apart = np.round(rng.normal(bare.arm.map({"A": 0, "B": 3, "C": 9})), 2)
    for columns in [
        {"time": np.sort(values)},
        {"round": np.sort(values)},
        {"postcode": values},
        {"reward": apart},
        {"reward": apart * (bare.arm != "A")},
        {"basket": bare.reward * values},
        {"cents": values, "reward": values / 100},
    ]:
        assert load(bare.assign(**columns)).warnings == []


@pytest.mark.parametrize(
    "name", ["act_prob", "probOfArm", "Chosen probability", "ipw", "sample_weight", "A_prob", "x7"]
)
def test_a_left_out_column_that_may_hold_probabilities(bare, pi, name):
    values = 1 / pi if name in ("ipw", "sample_weight") else pi
    log = load(bare.assign(**{name: values}))
    [warning] = log.warnings
    assert f"left out {name!r}" in warning and log.doubts
    assert len(read_log(bare.assign(**{name: values}), propensity="none")) == ROWS


def test_beside_the_probabilities_only_a_column_that_adds_something_is_mentioned(full, pi):
    rng = np.random.default_rng(0)
    for name in ("sampling_rate", "rate_of_sampling", "SampleRate", "weight", "keep_prob"):
        [warning] = load(full.assign(**{name: np.where(full.reward, 1, 0.1)})).warnings
        assert f"left out {name!r}" in warning
    others = {name: rng.random(ROWS) for name in ("score", "weight_kg", "problems", "bounce_rate")}
    assert load(full.assign(act_prob=pi, ipw=1 / pi, weight=1, **others)).warnings == []
    assert load(full[["arm", "reward"]].assign(**others)).warnings == []


@pytest.mark.parametrize(
    ("logged", "advice"),
    [
        (lambda pi: 1 / pi, "as weights 1/p"),
        (lambda pi: 100 * pi, "as percentages"),
        (np.log, "as logarithms"),
        (lambda pi: -np.log(pi), "as negative logarithms"),
        (lambda pi: pi / (1 - pi), "as odds"),
        (lambda pi: np.log(pi / (1 - pi)), "as log-odds"),
        (lambda pi: 10_000 * pi, "as parts per ten thousand"),
        (lambda pi: np.r_[-1, pi[1:]], "a code for a missing value"),
        (lambda pi: 50 * pi - 20, "not a weight, logarithm, count or score"),
    ],
)
def test_what_a_propensity_out_of_range_holds(bare, pi, logged, advice):
    with pytest.raises(ValueError, match=advice):
        read_log(bare[6:].assign(propensity=logged(pi[6:])))  # the first pulls have no odds


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        (lambda r: r.mask(r.index >= 1_150), "still to come"),
        (lambda r: r.mask((r.index >= 1_000) & (r == 0), "pending"), "still to come"),
        (lambda r: r.mask(r.index % 100 == 7), "0 only if the round is known to have paid nothing"),
        (lambda r: r.map({1: "Voted", 0: "Stayed home"}), "in place of each text .*'Voted'"),
        (lambda r: pd.Series([12.5, 3.0, "N", "T"] * 300), "row 2, .*'N' .* among amounts"),
        (lambda r: pd.Series(["12.5", "0", "yes"] * 400), "'yes' .* among amounts"),
    ],
)
def test_a_reward_that_is_no_number(bare, change, advice):
    with pytest.raises(ValueError, match=advice):
        read_log(bare.assign(reward=change(bare.reward.astype(object))))


def test_pending_rewards_are_found_at_the_top_of_a_log_that_runs_newest_first(bare):
    log = bare.assign(reward=bare.reward[:1_150]).rename_axis("round")[::-1]
    with pytest.raises(ValueError, match="still to come"):
        read_log(log)


def test_yes_and_no_still_count_beside_ones_and_zeros():
    log = pd.DataFrame({"arm": "a", "reward": ["Y", "N", "1", "0", "yes"]})
    assert read_log(log).reward.tolist() == [1, 0, 1, 0, 1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log.ndjson", b'{"arm":"a","reward":1}\n'),
        ("log.txt", b'{"arm":"a","reward":1}\n'),
        ("log.csv", b'[\n  {\n    "arm": "a",\n    "reward": 1\n  }\n]\n'),
        ("log.arrow", b"ARROW1\0\0\xff\xff"),
        ("log.fst", b"x\n\x01\0\0\0\x02"),
    ],
)
def test_another_format_is_not_blamed_on_columns_or_encodings(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match="load it with pandas"):
        read_log(tmp_path / name)


def test_another_librarys_frame_is_told_how_to_convert():
    frame = type("DataFrame", (), {"__module__": "polars.dataframe.frame", "to_pandas": None})()
    with pytest.raises(TypeError, match=r"a polars.DataFrame; .* pandas DataFrame, .*to_pandas"):
        read_log(frame)


@pytest.mark.parametrize("cell", [["a", 1], {"k": 1}, np.arange(2), {1}, ([],)])
def test_an_unused_column_may_hold_anything(full, cell):
    log = full.assign(extra=[None, *[cell] * (ROWS - 1)]).set_axis([0] * ROWS)
    assert_frame_equal(read_log(log), read_log(full))
    assert log["extra"].iloc[1] is cell


def test_a_round_that_happens_to_equal_a_total_can_be_kept():
    log = pd.DataFrame({"arm": list("abacb"), "reward": [10, 4, 20, 30, 6]})
    with pytest.raises(ValueError, match="summary .* rows_are_rounds=True"):
        read_log(log)
    assert estimate(read_log(log, rows_are_rounds=True), "mean").estimate.tolist() == [15, 5, 30]


def doubted(log, **options):
    with pytest.warns(LogWarning):
        return read_log(log, **options)


def with_users(log):
    return log.assign(user_id=np.random.default_rng(0).integers(300, size=ROWS))


def with_copies(key):
    return lambda log: COPIES["retries"](log.assign(**{key: KEYS[key](np.random.default_rng(0))}))


DOUBTED = {
    "users": with_users,
    **{f"copies by {key}": with_copies(key) for key in KEYS},
    "each twice": COPIES["each twice"],
    "thinned": lambda log: log.assign(sampling_rate=np.where(log.reward, 1, 0.1)),
}


@pytest.mark.parametrize("options", [{}, {"decimal": "."}])
@pytest.mark.parametrize("flaw", DOUBTED)
def test_a_doubt_follows_the_rows_through_read_log_and_a_file(full, flaw, options, tmp_path):
    flawed = DOUBTED[flaw](full)
    read = doubted(flawed, **options)
    assert load(read).doubts == load(flawed).doubts != [] and not read.attrs
    for index in True, False:
        read.to_csv(tmp_path / "log.csv", index=index)
        assert load(tmp_path / "log.csv").doubts == load(flawed).doubts


def test_a_doubt_ends_when_the_log_is_mended(full):
    assert not load(doubted(with_users(full)).drop_duplicates("user_id")).doubts
    for key in KEYS:
        assert not load(doubted(with_copies(key)(full)).drop_duplicates()).doubts
    assert list(read_log(full.assign(user_id=range(ROWS)))) == list(full)


def test_a_table_that_an_earlier_release_stored_keeps_its_doubts(bare):
    bare.attrs["paperlib_doubts"] = ["some users seem to have several rows"]
    assert load(bare).doubts == bare.attrs["paperlib_doubts"]


TYPES = {
    "a blank": lambda ids: ids.where(np.arange(len(ids)) > 0),
    "nullable": lambda ids: ids.where(np.arange(len(ids)) > 0).astype("Int64"),
    "text": lambda ids: ids.astype(str),
    "category": lambda ids: ids.astype("category"),
    "mixed": lambda ids: ids.astype(object).where(np.arange(len(ids)) % 2 > 0, ids.astype(str)),
}


@pytest.mark.parametrize("kind", TYPES)
def test_users_and_copies_are_found_whatever_type_the_ids_have(bare, kind):
    copied = COPIES["retries"](bare.assign(event=np.random.default_rng(0).permutation(ROWS)))
    for flawed, column in (with_users(bare), "user_id"), (copied, "event"):
        typed = flawed.assign(**{column: TYPES[kind](flawed[column])})
        assert load(typed).doubts == load(flawed).doubts != []


@pytest.mark.parametrize("missing", ["", "NA", "null", "None"])
def test_a_missing_id_is_no_user(bare, missing, tmp_path):
    ids = [missing if row % 9 == 0 else f"u{row}" for row in range(ROWS)]
    bare.assign(user_id=ids).to_csv(tmp_path / "log.csv", index=False)
    assert load(tmp_path / "log.csv").warnings == []
    guests = bare.assign(user_id=[x if x != missing else "guest" for x in ids])
    assert "most often 'guest'" in load(guests).warnings[0]


@pytest.mark.parametrize("seed", range(10))
def test_exact_times_beside_whole_numbers_are_no_table_of_counts(bare, seed):
    rng = np.random.default_rng(seed)
    times = pd.to_datetime(np.sort(rng.integers(400_000, size=ROWS)), unit="s")
    for when in {"timestamp": times}, {"date": times.date, "time": times.strftime("%H:%M:%S")}:
        assert load(bare.assign(**when, age=rng.integers(18, 80, ROWS))).warnings == []
