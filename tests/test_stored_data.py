"""What a release stored opens whole, and a seed gives the numbers that it gave then."""

import json
import pickle
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from released import as_played, on_arrays, programs, shared_generators, studies
from scipy import stats

from paperlib.tools.cli import main

HERE = Path(__file__).parent
RELEASES = ["6548d8b", "a4bbd41", "2923fa7", "07f8cb3", "2102eeb"]


@pytest.fixture(params=RELEASES)
def release(request):
    return HERE / "released" / request.param


@pytest.fixture
def stored(release):
    return pickle.loads((release / "objects.pickle").read_bytes())


@pytest.fixture
def numbers(release):
    return json.loads((release / "numbers.json").read_bytes())


def test_the_same_seed_gives_the_same_runs_for_new_and_for_pickled_objects(stored, numbers):
    assert stored["policies"] == programs.POLICIES
    for policies, all_arms in [
        (programs.POLICIES, programs.ARMS),
        (stored["policies"], stored["arms"]),
    ]:
        found = [[programs.simulated(policy, arms) for arms in all_arms] for policy in policies]
        assert_allclose(found, numbers["simulated"], rtol=1e-12)


def test_agents_pickled_in_mid_run_play_on(stored, numbers):
    found = [programs.stepped(agent, 1, 40) for agent in stored["agents"]]
    assert_allclose(found, numbers["stepped"], rtol=1e-9, atol=1e-12)


def test_a_pickled_result_opens_whole_and_replays(stored, numbers):
    result = stored["result"]
    assert_allclose(result.summary(), numbers["summary"])
    tables = zip(programs.estimated(result.log(1)), numbers["estimated"], strict=True)
    for found, expected in tables:
        assert_allclose(found, expected, rtol=1e-9)
    assert_allclose(result.trace(1)["estimate"].iloc[-1], result.per_arm.loc[1, "estimate"])
    assert result.curves.regret.iloc[-1] == pytest.approx(np.mean(result.runs.regret))


def test_pickled_proofs(stored, numbers):
    two, many = stored["proofs"]
    assert [two.kappa, many.kappa2] == pytest.approx(numbers["kappas"])


@pytest.mark.parametrize("release", RELEASES[1:], indirect=True)
def test_a_pickled_study_and_a_new_one_give_the_released_tables(release):
    expected = json.loads((release / "study.json").read_bytes())
    pickled = pickle.loads((release / "study.pickle").read_bytes())
    for study, weight in pickled, (studies.swept(), studies.WEIGHT):
        for name, table in studies.tables(study, weight).items():
            assert_allclose(table, expected[name], rtol=1e-9, err_msg=name)


def test_results_of_a_users_own_policies_replay_as_they_were_played():
    stored = pickle.loads((HERE / "released" / "2923fa7" / "own_policies.pickle").read_bytes())
    assert len(stored) == 14
    for result, log in stored:
        assert_allclose(result.log(1), log, rtol=1e-12)


@pytest.fixture
def with_shared_generators():
    return pickle.loads((HERE / "released" / "07f8cb3" / "shared_generators.pickle").read_bytes())


def test_results_replay_if_the_generator_was_in_a_closure_or_on_a_class(
    with_shared_generators, monkeypatch
):
    monkeypatch.setattr("paperlib.simulation.players.GROUP_CELLS", 50)  # several blocks a run
    assert len(with_shared_generators) == 5
    for result, log in pickle.loads(pickle.dumps(with_shared_generators)):
        assert_allclose(result.log(1), log, rtol=1e-12)


def test_such_a_replay_leaves_the_users_generators_as_they_were(with_shared_generators):
    for result, _ in with_shared_generators:
        result.log(1)
    users = shared_generators.ByClassName
    assert users.rng.random() == np.random.default_rng(1).random()
    assert users.legacy.random() == np.random.RandomState(2).random()
    assert users.python.random() == random.Random(3).random()
    assert users.frozen.random_state is stats.uniform().random_state


def test_a_variant_with_a_helper_opens_and_replays():
    result, log = pickle.loads((HERE / "released" / "07f8cb3" / "with_helpers.pickle").read_bytes())
    assert_allclose(result.log(1), log, rtol=1e-12)


def test_what_would_now_be_played_otherwise_replays_as_it_was_played():
    stored = (HERE / "released" / "2102eeb" / "as_played.pickle").read_bytes()
    results, agent, expected = pickle.loads(stored)
    assert len(results) == 14
    for result, log in results:
        assert_allclose(result.log(1), log, rtol=1e-12, err_msg=repr(result.policy))
    assert_allclose(as_played.stepped_on_arrays(agent, 1), expected, rtol=1e-12)


@pytest.mark.parametrize("release", RELEASES[3:], indirect=True)
def test_variants_and_policies_on_arrays_replay_and_play_on(release):
    results, agent, study = pickle.loads((release / "on_arrays.pickle").read_bytes())
    expected = json.loads((release / "on_arrays.json").read_bytes())
    stored_again = pickle.loads(pickle.dumps(results))
    for each in results, stored_again, on_arrays.played(on_arrays.SOUND):
        logs = [result.log(1).to_numpy(float) for result in each]
        assert_allclose(logs, expected["logs"][: len(each)], rtol=1e-9)
    assert_allclose(programs.stepped(agent, 1, 40), expected["stepped"], rtol=1e-9)
    assert_allclose(study.summary(), expected["summary"])
    variant = study["three", "variant"]
    assert variant.policy == on_arrays.Decaying(decay=0.3)
    assert_allclose(variant.trace(1)["estimate"].iloc[-1], variant.per_arm.loc[1, "estimate"])


@pytest.mark.parametrize("release", RELEASES[2:], indirect=True)
def test_a_results_folder_opens_as_a_book_checks_out_and_takes_a_new_run(
    release, tmp_path, monkeypatch
):
    results = shutil.copytree(release / "own_results", tmp_path / "results")
    shutil.copy(release / "my_study.ipynb", tmp_path)
    monkeypatch.chdir(tmp_path)
    assert main(["book", "--results", "results"]) == 0
    assert "Regret in 6 runs" in (results / "executed" / "my_study.html").read_text("utf-8")
    assert main(["check", "--against", "results"]) == 0
    assert main(["reproduce", "my_study.ipynb", "--out", "results"]) == 0
    assert "Regret in 4 runs" in (results / "README.md").read_text("utf-8")
