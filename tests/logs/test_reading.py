"""Every way of saving a log gives the clean log's values, or an error that names the cause."""

import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from paperlib import estimate, read_log
from paperlib.logs import LogWarning, load
from paperlib.logs.parsing import files, numerals

pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")

CLEAN = pd.DataFrame(
    {
        "arm": ["Café", "old one", "old one", "Café", "old one"],
        "reward": [1234.5, 0.0, -2.25, 7.0, 1.0],
        "p_Café": [0.5, 0.25, 0.125, 1.0, 0.0],
        "p_old one": [0.5, 0.75, 0.875, 0.0, 1.0],
    },
    index=pd.RangeIndex(1, 6, name="round"),
)
CSV = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CSV.split("\n", 1)
EUROPEAN = CSV.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "log.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_log(path, **options)

    return read


def in_percent(pattern):
    columns = {name: (100 * CLEAN[name]).map(pattern.format) for name in CLEAN.columns[2:]}
    return CLEAN.assign(**columns).to_csv(index=False)


SAVED = {
    "clean": CSV,
    "byte-order mark": CSV.encode("utf-8-sig"),
    "Excel's Unicode text": CSV.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands commas and a currency": CSV.replace("1234.5", '"$1,234.50"'),
    "a typeset minus": CSV.replace("-", "−"),
    "an accountant's minus": CSV.replace("-2.25", "(2.25)"),
    "blanks for arms out of play": CSV.replace("1.0,0.0\n", "1.0,\n").replace("0.0,1.0", "NA,1.0"),
    "a note of 140 KB": CLEAN.assign(note=["x" * 140_000, *"abcd"]).to_csv(index=False),
    "a title": '"Spring test,\nfinal"\nExported:,today\n\n' + CSV,
    "a separator line": "sep=;\n" + EUROPEAN,
    "blank rows": CSV.replace("\nCafé", "\n\n  \n,,,\nCafé") + "\n\n",
    "loose headers": " ARM , Reward ($),P café,P_Old_One\n" + BODY,
    "usual names": "Variant,Revenue,prob_Café,prob_old one\n" + BODY,
    "spaces round cells": CSV.replace(",", " , "),
    "separate accents": HEADER + "\n" + BODY.replace("é", "e\u0301", 1),
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "shuffled columns": CLEAN.iloc[:, ::-1].to_csv(index=False),
    "percent signs": in_percent("{}%"),
    "bare percentages": in_percent("{}"),
    "newest first": CLEAN[::-1].to_csv(),
    "R's row names": CLEAN.to_csv(sep="\t", index_label=False),
    "R's dots": "arm,reward,p.Café,p.old one\n" + BODY,
    "a charset in a note": CLEAN.assign(note="<meta charset=windows-1252>").to_csv(index=False),
    "a note of two lines": CLEAN.assign(note="one,\ntwo").to_csv(index=False),
    "a countdown": CLEAN.assign(time_left=[9, 8, 7, 6, 5]).to_csv(index=False),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(read, name):
    assert_frame_equal(read(SAVED[name]), CLEAN)


BROKEN = {
    "row 4, column 'reward': a blank": CSV.replace("-2.25", ""),
    "row 7, column 'reward': 'inf'": "Title\n\n"
    + CSV.replace("\n", "\n\n", 1).replace("-2.25", "inf"),
    "row 4, column 'reward': '2,25'": CSV.replace("-2.25", '"2,25"'),
    "row 5, column 'p_Café': '0.0' cannot be": CSV.replace("7.0,1.0,0.0", "7.0,0.0,1.0"),
    "row 3: .* sum to 0.95, not 1": CSV.replace("0.75", "0.7"),
    "row 3, column 'p_Café': '-0.25'": CSV.replace("0.25,0.75", "-0.25,1.25"),
    "row 3, column 'p_Café': it is blank, and the others sum to 0.75": CSV.replace("0.25,", ",", 1),
    "row 5, column 'p_Café': a blank .* that was pulled": CSV.replace("7.0,1.0,0.0", "7.0,,1.0"),
    "row 5, column 'p_old one': 'TRUE'": CSV.replace("7.0,1.0,0.0", "7.0,1.0,TRUE"),
    "row 3, column 'reward': 'FALSE' .* among amounts": CSV.replace("one,0.0", "one,FALSE"),
    "row 5, column 'reward': '7.0%' is a percentage among plain": CSV.replace("7.0", "7.0%"),
    "row 3, .* '25%' is a percentage among": "arm,reward,p (%)\na,1,50\na,1,25%\na,0,50\n",
    "row 4, .* '3' is a plain number among percentages": "arm,reward\na,1%\na,0\nb,3\nb,2%\n",
    "single cell, as in 'arm reward'. Spaces do not separate": "arm reward\na 1\nb 0\n",
    "row 2: a quote is not closed": 'arm,reward,note\na,1,"' + f"a,1,{'x' * 200}\n" * 999,
    r"taken as cp1252; encoding=.*\), row 4": CSV.replace("-2.25", "").encode("cp1252"),
    "row 3, column 'arm': .* one label in two encodings": (
        "arm,reward\nÁrbol,1\n".encode() + "Árbol,0\n".encode("cp1252")
    ),
    "row 4, column 'arm': 'Café' and 'CafÃ©' are one label in two encodings": (
        "arm,reward\nCafé,1\nold,0\n".encode() + "Café,0\n".encode("cp1252")
    ),
    "row 5, column 'arm': 'new' has no probability column": CSV.replace("Café,7", "new,7"),
    "row 5, column 'arm': a blank": CSV.replace("Café,7", ",7"),
    "no reward column .* Did you mean 'rewrad'": CSV.replace("reward", "rewrad"),
    "'propensty' looks like a misspelt": "arm,reward,propensty\na,1,0.5\n",
    "repeats a name among 'reward', 'reward'": "arm,reward,reward\na,1,2\n",
    "each of 'p_a', 'p_a' fits": "arm,reward,p_a,p_a\na,1,0.5,0.5\n",
    "each of 'click', 'revenue' could be the reward": "arm,click,revenue\na,1,2\n",
    "match none of the arms": "arm,reward,p_0,p_1\na,1,0.5,0.5\n",
    "row 2: more cells than": "arm,reward\na,1,5\nb,2\n",
    "row 1503: more cells than": "Title\narm,reward\n" + "a,1\n" * 1500 + "a,1,2,3\n",
    "row 3: a quote is not closed": 'arm,reward\na,1\n"b,2\na,3\n',
    "row 4, column 'arm': 'Total' looks like a summary": "arm,reward\na,1\nb,2\nTotal,3\n",
    "row 3, .* '1.250' may have a decimal or a thousands": "arm;reward\na;980\nb;1.250\n",
    "mixes '\\$', '€'": "arm,reward\na,$1\nb,€2\n",
    "row 2, column 'propensity': '25' is not between": "arm,reward,propensity\na,1,25\n",
    "row 3, column 'propensity': '0.0' cannot": "arm,reward,propensity\na,1,.5\na,1,0.000\n",
    "row 3, column 'date': 'soon'": "date,arm,reward\n2024-01-01,a,1\nsoon,a,2\n",
    "row 3, .* time zone": "time,arm,reward\n2024-01-01 09:00Z,a,1\n2024-01-01 09:00,a,2\n",
    "day first or month first": "date,arm,reward\n01/02/2024,a,1\n02/01/2024,a,2\n",
    "row 2, column 'reward': '1e\\+200' is too large": "arm,reward\na,1e200\n",
    "zero bytes": CSV.encode("utf-16-le"),
    "row 6, column 'arm': 'Somme' looks like a summary": (
        "arm,reward\na,1\nb,2\na,3\nb,4\nSomme,10\n"
    ),
    "row 4, column 'arm': 'a ges.' looks like": "arm,reward\na,1\na,2\na ges.,3\nb,5\nb,7\n",
    "row 2: it looks like another header": "arm,reward\nWhich page?,Did they buy?\na,1\na,0\n",
    "row 3: it looks like another header": "arm,reward\na,1\narm,reward\narm,reward\n",
    "row 2, column 'note': .* stray quote": 'arm,reward,note\na,1,"big\nb,0,\na,1,5"\nb,1,\n',
    "off by one": "arm,reward,p_0,p_1\n1,1,.5,.5\n2,1,.5,.5\n",
    "row 3, column 'date': 'now'": "date,arm,reward\n2024-01-01,a,1\nnow,a,2\n",
    "column 'n': it seems to count rounds": "arm,reward,n\na,0,9\na,1,2\nb,0,7\nb,1,5\n",
    "column 'Besucher': it seems to count": "arm,reward,Besucher\na,31,980\nb,45,1010\n",
    "column 'users': it seems": "day,arm,reward,users\n1,a,3,20\n1,b,4,22\n2,a,3,19\n2,b,6,25\n",
    "a line is past the 1 MB limit": "arm,reward\n" + "," * 2_500_000,
    "3,002 columns is past": "arm,reward" + "".join(f",p_{k}" for k in range(3_000)) + "\n0,1\n",
    "more than the limit of 1,000": "arm,reward"
    + "".join(f",p_{k}" for k in range(1_001))
    + "\n0,1\n",
    "no rows": HEADER,
    "empty": "",
}


@pytest.mark.parametrize("message", BROKEN)
def test_errors_name_the_place_and_the_cause(read, message):
    with pytest.raises(ValueError, match=message):
        read(BROKEN[message])


def test_options_settle_what_is_ambiguous(read):
    assert read("arm;reward\na;980\nb;1.250\n", decimal=",")["reward"].tolist() == [980, 1250]
    assert read("arm;reward\na;980\nb;1.250\n", decimal=".")["reward"].tolist() == [980, 1.25]
    dated = "date,arm,reward\n01/02/2024,a,1\n02/01/2024,a,2\n"
    assert read(dated, date_format="%d/%m/%Y")["reward"].tolist() == [2, 1]
    assert read(dated, time="none")["reward"].tolist() == [1, 2]
    assert read("arm,reward\nда,1\n".encode("cp1251"), encoding="cp1251")["arm"][1] == "да"
    renamed = "page,spend,w.Café,w.old one\n" + BODY
    assert_frame_equal(read(renamed, arm="Page", reward="spend", prefix="w."), CLEAN)
    assert_frame_equal(read(CSV, propensity="none"), CLEAN[["arm", "reward"]])


def test_a_code_page_that_was_guessed_is_named(read):
    with pytest.warns(LogWarning, match="not Unicode and was taken as cp1252; encoding="):
        assert_frame_equal(read(EUROPEAN.encode("cp1252")), CLEAN)
    assert_frame_equal(read(EUROPEAN.encode("cp1252"), encoding="cp1252"), CLEAN)
    japanese = "arm,reward\n赤,1\n青,0\n".encode("shift_jis")
    with pytest.warns(LogWarning, match=r"not Unicode and was taken as \w+; encoding="):
        read(japanese)
    assert read(japanese, encoding="shift_jis")["arm"].tolist() == ["赤", "青"]


@pytest.mark.parametrize(
    ("content", "option", "advice"),
    [
        (CSV.encode("cp1252"), {"encoding": "utf-8"}, "is not utf-8 text.*another encoding"),
        (CSV, {"encoding": "klingon"}, "'klingon' is not its encoding"),
        (CSV, {"arm": "page"}, "Give one of those names instead"),
        ("date,arm,reward\n" + "2024-01-01,a,1\n" * 2, {"date_format": "%d/%m"}, "change '%d/%m'"),
    ],
)
def test_a_refusal_does_not_ask_for_an_option_that_was_given(read, content, option, advice):
    with pytest.raises(ValueError, match=advice) as refusal:
        read(content, **option)
    assert f"{next(iter(option))}=" not in str(refusal.value)


def test_true_and_false_count_only_beside_ones_and_zeros(read):
    assert read("arm,reward\na,TRUE\nb,0\na,false\nb,1\n")["reward"].tolist() == [1, 0, 0, 1]
    for rewards in ([1, 0, 35, True], [True, 1.0, 0.0, 35.5], [0, 35, 35, False]):
        with pytest.raises(ValueError, match="'(True|False)' .* among amounts"):
            read_log(pd.DataFrame({"arm": "a", "reward": pd.Series(rewards, dtype=object)}))
    with pytest.raises(ValueError, match="among amounts"):  # pandas reads a long file in parts
        read("arm,reward\n" + "a,TRUE\n" * 2**19 + "a,35\n")


def test_an_arm_that_joins_later_has_probability_zero_before():
    before = pd.DataFrame({"arm": ["a", "b"], "reward": 1, "p_a": 0.5, "p_b": 0.5})
    for pulled in "ac":
        after = pd.DataFrame({"arm": [pulled], "reward": 0, "p_a": 0.6, "p_c": 0.4})
        log = read_log(pd.concat([before, after]))
        assert log[["p_a", "p_b", "p_c"]].values.tolist() == [[0.5, 0.5, 0]] * 2 + [[0.6, 0, 0.4]]


def clicks(rate, arms=None):
    """Fourteen days of 500 visitors, with nothing finer than the day to tell them apart."""
    rng = np.random.default_rng(0)
    arms = rng.integers(2, size=7_000) if arms is None else arms
    day = np.arange(7_000) // 500 + 1
    return pd.DataFrame({"day": day, "arm": arms, "reward": rng.random(7_000) < rate})


@pytest.mark.parametrize("rate", [0.02, 0.5])
def test_a_long_stretch_that_comes_again_is_a_doubt(rate):
    log = clicks(rate)
    overlapping = pd.concat([log[log.day <= 10], log[log.day >= 5]], ignore_index=True)
    twice = pd.concat([log, log], ignore_index=True).drop(columns="day")
    for flawed, first in ((overlapping, 5_000), (twice, 7_000)):
        read = load(flawed)
        count, *_, row = re.findall(r"\d+", read.warnings[-1].replace(",", ""))
        assert int(count) == pytest.approx(len(flawed) - 7_000, rel=0.1)
        assert int(row) == pytest.approx(first, abs=200)
        assert read.doubts == ["some rows seem to repeat others"]


@pytest.mark.parametrize("rates", [[0.001], [0.05], [0.5], [0.98, 0.02]])
@pytest.mark.parametrize("n_arms", [1, 2, 20])
def test_arms_dealt_in_turn_and_rare_rewards_are_no_repeats(rates, n_arms):
    arms = np.arange(7_000) % n_arms
    log = clicks(np.resize(rates, n_arms)[arms], arms)
    assert load(log).warnings == []
    assert not load(log.sort_values(["day", "arm", "reward"])).doubts


def test_zeros_that_were_thinned_are_a_doubt():
    log = clicks(0.1).assign(propensity=0.5)
    assert load(log.assign(sampling_rate=np.where(log.reward, 1, 0.1))).doubts
    assert not load(log.assign(sampling_rate=np.where(log.day > 7, 1, 0.1))).doubts


@pytest.mark.parametrize("option", [{}, {"encoding": "utf-8"}])
def test_one_bad_byte_in_marked_text_is_found(read, option):
    content = "\ufeffarm,reward,note\r\na,1,café\r\nb,0,caf".encode() + b"\xe9\r\n"
    with pytest.raises(ValueError, match="row 3: the byte 0xe9 is not utf-8"):
        read(content, **option)


def test_rows_that_a_workbook_hides_are_counted(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "log.xlsx") as writer:
        CLEAN.to_excel(writer, index=False)
        for row in 3, 4, 99:
            writer.book.active.row_dimensions[row].hidden = True
    with pytest.warns(LogWarning, match="hides 2 of its rows, and they count"):
        assert len(read_log(path)) == len(CLEAN)


@pytest.mark.parametrize("kept", [0.001, 0.9])
def test_a_damaged_sheet(tmp_path, kept):
    clicks(0.1)[:500].to_excel(tmp_path / "whole.xlsx", sheet_name="Spring", index=False)
    path = tmp_path / "log.xlsx"
    with zipfile.ZipFile(tmp_path / "whole.xlsx") as whole, zipfile.ZipFile(path, "w") as damaged:
        for name in whole.namelist():
            part = whole.read(name)
            damaged.writestr(name, part[: int(kept * len(part))] if "sheet1" in name else part)
    with pytest.raises(ValueError, match="damaged|not a readable workbook.*export it again"):
        read_log(path)


def test_a_decimal_mark_that_shows_late_or_in_another_column(read):
    assert read("arm;reward\n" + "a;1\nb;0\n" * 800 + "a;0,5\n")["reward"].iloc[-1] == 0.5
    assert read("arm;reward;p\na;1.250;0,5\n")["reward"][1] == 1250
    assert read("arm,reward,propensity (%)\na,1,25\n")["propensity"][1] == 0.25


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'.", "\xa0,"]))
def test_any_amount_in_any_convention(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert numerals.decimal_mark([text]) == marks[1]
    assert numerals.parse(text, marks[1]) == cents / 100


def test_labels_come_back_as_written(read):
    labels = ["NA", "None", "007", "7", "1.0", "1", "null", "TRUE", "a", "A", "x, y", "10%"]
    frame = pd.DataFrame({"arm": labels, "reward": 1.0})
    frame = frame.assign(**{f"p_{label}": (k + 1) / 78 for k, label in enumerate(labels)})
    log = read(frame.to_csv(index=False))
    assert log["arm"].tolist() == labels
    assert_frame_equal(log[frame.columns].reset_index(drop=True), frame)
    assert_frame_equal(read_log(log), log)


@pytest.mark.parametrize("header", ["p_I,p_score", "p0,p1"])
def test_arms_columns_that_resemble_other_names(read, header):
    first, second = (name.lstrip("p_") for name in header.split(","))
    log = read(f"arm,reward,{header}\n{first},1,0.4,0.6\n{second},0,0.3,0.7\n")
    assert log[f"p_{second}"].tolist() == [0.6, 0.7]


def test_a_timestamp_outranks_the_day_of_the_month(read):
    dates = pd.date_range("2024-01-30", periods=5)
    assert_frame_equal(
        read(CLEAN.assign(day=dates.day, timestamp=dates).to_csv(index=False)), CLEAN
    )


def test_labels_that_look_alike(read):
    with pytest.warns(LogWarning, match="'1', '1.0' count as different arms"):
        assert read("arm,reward\n1,1\n1.0,2\n")["arm"].tolist() == ["1", "1.0"]
    with pytest.warns(LogWarning, match="count as one arm"):
        assert read("arm,reward,p_1\n1.0,1,1\n1,2,1\n1,3,1\n")["arm"].tolist() == ["1"] * 3


def test_a_decoy_is_left_out_but_an_arm_never_pulled_is_kept(read):
    with pytest.warns(LogWarning, match="left out 'p_value':"):
        log = read("arm,reward,p_a,p_value,p_b\na,1,0.7,0.04,0.3\na,2,0.6,0.2,0.4\n")
    assert log.columns.tolist() == ["arm", "reward", "p_a", "p_b"]
    with pytest.warns(LogWarning, match="left out 'p_value':"):
        assert read("arm,reward,p_value\na,1,0.04\n").columns.tolist() == ["arm", "reward"]


def test_rounded_probabilities_are_used_as_logged(read):
    assert read("arm,reward,p_a,p_b,p_c\na,1,.333,.333,.333\n")["p_a"][1] == 0.333
    with pytest.warns(LogWarning, match="two digits"):
        read("arm,reward,p_a,p_b,p_c\na,1,33%,33%,33%\n")


def test_two_kinds_of_probability_are_compared():
    with pytest.warns(LogWarning, match="disagrees .* row 2"):
        read_log(CLEAN.assign(propensity=[0.5, 0.25, 0.875, 1, 1]))


@pytest.mark.parametrize(
    "times",
    [
        ["9", "9", "10", "10", "11"],
        ["Wave 9", "Wave 9", "Wave 10", "Wave 10", "Wave 11"],
        ["31/01/2024", "01/02/2024", "01/02/2024", "02/02/2024", "01/03/2024"],
        ["1/2/24 9:00 PM", "1/13/24", "1/13/24 9:00 AM", "1/13/24 1:00 PM", "2/1/24 1:00 AM"],
        ["30 Nov 2024", "1 Dec 2024", "1 Dec 2024", "2 Jan 2025", "1 Feb 2025"],
        ["30-May-24", "31-May-24", "01-Jun-24", "01-Jun-24", "02-Jul-24"],
        ["24-01-30", "24-01-31", "24-02-01", "24-02-01", "24-02-02"],
        ["30/01/24", "31/01/24", "01/02/24", "01/02/24", "02/02/24"],
        [str(1_700_000_000 * 10**9 + t) for t in range(5)],
        ["9:59", "10:00", "10:00", "13:00", "13:01"],
        [f"2024-10-27T02:{t}:00" for t in ["10+02", "50+02", "05+01", "05+01", "20+01"]],
        [f"2024-01-01 00:00:0{t} UTC" for t in ["0", "0.5", "1", "1", "1.25"]],
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_time_gives_the_order_with_ties_and_newest_first(read, times, step):
    assert_frame_equal(read(CLEAN.assign(time=times)[::step].to_csv(index=False)), CLEAN)


def test_a_time_under_another_name_counts_only_if_the_rows_follow_it(read):
    dates = pd.date_range("2024-01-01", periods=5)
    with pytest.warns(LogWarning, match="reversed, as 'served' falls"):
        assert_frame_equal(read(CLEAN.assign(served=dates)[::-1].to_csv(index=False)), CLEAN)
    with pytest.warns(LogWarning, match="not sorted by 'sent_ts'"):
        read(
            CLEAN.assign(sent_ts=1_700_000_000_000 + np.array([2, 0, 4, 1, 3])).to_csv(index=False)
        )
    assert_frame_equal(read(CLEAN.assign(time_on_page=[3, 1, 4, 1, 5]).to_csv(index=False)), CLEAN)
    with pytest.warns(LogWarning, match="not sorted by 'born'"):
        log = read(CLEAN.assign(born=dates[[2, 0, 4, 1, 3]]).to_csv(index=False))
    assert_frame_equal(log, CLEAN)


def test_a_date_and_a_clock_sort_together(read):
    dated = CLEAN.assign(time=["22:00", "23:00", "01:00", "02:00", "03:00"])
    dated["date"] = ["2024-01-01"] * 2 + ["2024-01-02"] * 3
    with pytest.warns(LogWarning, match="now sorted by 'date', 'time'"):
        assert_frame_equal(read(dated.iloc[[2, 0, 4, 1, 3]].to_csv(index=False)), CLEAN)


@pytest.mark.parametrize("column", ["arm", "reward"])
def test_rows_sorted_by_arm_or_reward(column):
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"arm": rng.choice(3, 90), "reward": rng.choice(2, 90)})
    assert len(read_log(log)) == 90
    with pytest.warns(LogWarning, match=f"the rows look sorted by {column}"):
        read_log(log.sort_values(column, ascending=False))
    with pytest.warns(LogWarning, match=f"same time look sorted by {column}"):
        read_log(log.assign(day=np.arange(90) // 30).sort_values(["day", column]))


def test_rows_above_the_header_are_not_lost_in_silence(read):
    with pytest.warns(LogWarning, match="above the header"):
        read("a,1\narm,reward\nb,2\n")


def test_workbooks(tmp_path):
    path = tmp_path / "log.xlsx"
    dated = CLEAN.assign(date=pd.date_range("2024-01-30", periods=5))[::-1]
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["none"]}).to_excel(book, sheet_name="About")
        dated.to_excel(book, sheet_name="Spring", startrow=2, startcol=1, index=False)
    assert_frame_equal(read_log(path), CLEAN)
    with pd.ExcelWriter(path, mode="a") as book:
        broken = pd.DataFrame({"arm": ["NA", 7], "reward": [True, None]})
        broken.to_excel(book, sheet_name="Autumn", startrow=1, index=False)
        broken[:1].to_excel(book, sheet_name="Winter", index=False)
    with pytest.raises(ValueError, match="'Spring', 'Autumn', 'Winter' each hold a log"):
        read_log(path)
    with pytest.raises(ValueError, match="sheet 'Autumn', row 4, column 'reward'"):
        read_log(path, sheet="Autumn")
    assert read_log(path, sheet="Winter").values.tolist() == [["NA", 1.0]]


@pytest.mark.parametrize(
    "change",
    [
        lambda log: log.convert_dtypes(),
        lambda log: log.astype(str),
        lambda log: log.astype({"arm": "category"}),
        lambda log: log[::-1],
        lambda log: log.set_index("arm", append=True),
        lambda log: log.set_axis([0] * 5),
        lambda log: log.set_axis(pd.date_range("2024", periods=5, tz="Asia/Tokyo"))[::-1],
    ],
)
def test_frames_as_people_keep_them(change):
    frame = change(CLEAN)
    before = frame.copy()
    assert_frame_equal(read_log(frame), CLEAN)
    assert_frame_equal(frame, before)


def test_a_frames_labels_keep_their_type():
    log = pd.DataFrame({"arm": [10, 2], "reward": [True, False], "p_10": 0.5, "p_2": 0.5, "p_3": 0})
    assert estimate(log).index.tolist() == [2, 3, 10]
    assert read_log(log.astype({"arm": float}))["arm"].tolist() == [10.0, 2.0]
    with pytest.raises(ValueError, match="row 1, column 'arm'.*keep_default_na"):
        read_log(log.assign(arm=[10, None]))


def test_size_limits(read, monkeypatch):
    with pytest.raises(ValueError, match="1,001 arms .* wrong column"):
        read_log(pd.DataFrame({"arm": range(1001), "reward": 0}))
    monkeypatch.setattr(files, "MAX_ROWS", 4)
    with pytest.raises(ValueError, match="5 rows is past the 4 limit"):
        read(CSV)
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="MB limit"):
        read(CSV)


@pytest.mark.parametrize(
    ("times", "date_format"),
    [
        (["03012024", "09012024", "10012024", "01022024", "02022024"], "%d%m%Y"),
        ([f"2024-01-0{day} 09:00 UTC" for day in range(1, 6)], "%Y-%m-%d %H:%M %Z"),
        ([f"2024-07-0{day} 09:00 PDT" for day in range(1, 6)], "%Y-%m-%d %H:%M %Z"),
    ],
)
def test_a_given_date_format(read, times, date_format):
    text = CLEAN.assign(date=times)[::-1].to_csv(index=False)
    assert_frame_equal(read(text, date_format=date_format), CLEAN)
    for mistyped in ("%d%d%Y", "%Q"):
        with pytest.raises(ValueError, match="date_format.* which is no format"):
            read(text, date_format=mistyped)


def test_a_row_that_reads_like_a_header_is_a_row(read):
    log = read(",variant,converted,propensity\n0,treatment,Y,0.5\n1,control,N,0.5\n")
    assert log.values.tolist() == [["treatment", 1, 0.5], ["control", 0, 0.5]]


def test_a_table_of_counts_can_be_overruled(read):
    assert len(read("arm,reward,n\na,0,9\na,1,2\nb,0,7\nb,1,5\n", rows_are_rounds=True)) == 4


@pytest.mark.parametrize(
    ("column", "values", "warning"),
    [
        (
            "user_id",
            lambda rng, arms: rng.integers(100, size=200),
            "repeat a value of column 'user_id'",
        ),
        (
            "Kunde",
            lambda rng, arms: 2 * rng.integers(40, size=200) + arms,
            None,
        ),  # its rows are not alike
        ("experiment", lambda rng, arms: rng.choice(["x", "y"], 200), "'experiment' has 2 values"),
        ("count", lambda rng, arms: rng.integers(1, 5, 200), "whatever column 'count' says"),
        ("user_id", lambda rng, arms: rng.permutation(200), None),
        ("age", lambda rng, arms: rng.integers(18, 80, 200), None),
        ("impressions", lambda rng, arms: rng.integers(1, 80, 200), None),
        ("device", lambda rng, arms: rng.choice(["phone", "desk"], 200), None),
    ],
)
@pytest.mark.parametrize(
    "draw", [lambda rng: rng.integers(2, size=200), lambda rng: rng.random(200)]
)
def test_other_columns_may_show_that_rows_are_not_independent_rounds(column, values, warning, draw):
    rng = np.random.default_rng(0)
    arms = rng.integers(2, size=200)
    log = pd.DataFrame({"arm": arms, "reward": draw(rng), column: values(rng, arms)})
    assert [warning in each for each in load(log).warnings] == ([True] if warning else [])


def test_a_workbook_loses_no_row_and_has_limits(tmp_path):
    def saved(*rows, **cells):
        book = openpyxl.Workbook()
        for row in (["arm", "reward", "propensity (%)"], ["a", 1, 0.25], *rows, ["b", 0, 0.75]):
            book.active.append(row)
            book.active.cell(book.active.max_row, 3).number_format = "0%"
        for cell, value in cells.items():
            book.active[cell] = value
        book.save(tmp_path / "log.xlsx")
        return tmp_path / "log.xlsx"

    assert read_log(saved([None] * 3))["propensity"].tolist() == [0.25, 0.75]
    with pytest.raises(ValueError, match="row 3"):
        read_log(saved(["#N/A"] * 3))
    with pytest.raises(ValueError, match="row 3: its formulas have no stored result"):
        read_log(saved(["=A2", "=B2", "=C2"]))
    with pytest.raises(ValueError, match="1,048,576 rows by 16,384 columns"):
        read_log(saved(XFD1048576=1))
    with zipfile.ZipFile(saved(), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", "<row/>" * 5_000_000)
    with pytest.raises(ValueError, match="unpacks to 30 MB"):
        read_log(tmp_path / "log.xlsx")
