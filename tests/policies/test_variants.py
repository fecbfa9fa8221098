"""A subclass of one of our policies does what it says, or is refused."""

import functools
import pickle
from dataclasses import dataclass, field

import numpy as np
import pytest

from paperlib import DATS, TSDR, UCB, DATSClipping, Gaussian, GuardedDATS, Thompson, simulate

ARMS = Gaussian([0, 0.2, 0.5], 1)


def runs_of(policy):
    return simulate(policy, ARMS, 80, 6).per_arm[["pulls", "estimate"]]


def assert_plays_like(policy, other):
    np.testing.assert_allclose(runs_of(policy), runs_of(other), rtol=1e-5)


def own_init(self, decay=0.5):
    DATS.__init__(self)
    self.decay = decay


def decaying(self, t):
    return t**-self.decay


@pytest.mark.parametrize("parent", [DATS, Thompson, GuardedDATS, UCB])
@pytest.mark.parametrize("name", ["update", "probabilities", "prob_best", "flor"])
@pytest.mark.parametrize("wrap", [lambda f: f, staticmethod, classmethod, functools.cache])
def test_a_method_that_was_meant_to_be_called_is_refused(parent, name, wrap):
    with pytest.raises(TypeError, match=f"Mine.{name} would never be used"):
        type("Mine", (parent,), {name: wrap(decaying), "__init__": own_init})()


@pytest.mark.parametrize(
    ("name", "meant"),
    {"weights": "weight", "belief": "believe", "Floor": "floor", "start_run": "start_runs"}.items(),
)
def test_a_misspelt_step_is_told_which_was_meant(name, meant):
    with pytest.raises(TypeError, match=f"Mine.{name} would never .* did you mean {meant}\\?"):
        type("Mine", (DATS,), {name: decaying})()


def test_a_variant_may_have_helpers_under_any_name():
    class Mine(DATS):
        def scores(self):
            return 0.3

        def describe(self):
            return "for its author alone"

        def floor(self, t):
            return self.scores()

    assert_plays_like(Mine(), DATS(0.3))


@pytest.mark.parametrize(
    ("parent", "members", "message"),
    [
        (Thompson, {"floor": decaying}, "Mine.floor would never be used"),
        (DATS, {"gamma": 0.2}, r"give Mine\(gamma=...\)"),
        (
            DATS,
            {"gamma": 0.2, "__annotations__": {"gamma": float}, "__init__": own_init},
            "ignored",
        ),
        (DATS, {"floor": 0.2}, "uses the name floor itself"),
        (DATS, {"delta": 0.05, "__annotations__": {"delta": float}}, "uses the name delta"),
        (TSDR, {"power": 2}, "uses the name power"),
        (DATSClipping, {"gamma": 0.1}, "uses the name gamma"),
    ],
)
def test_a_name_that_would_not_do_what_it_says_is_refused(parent, members, message):
    with pytest.raises(TypeError, match=message):
        type("Mine", (parent,), members)()


def test_a_mixin_counts_only_before_our_class():
    mixin = type("Mixin", (), {"floor": lambda self, t: 0.3})
    with pytest.raises(TypeError, match="list Mixin before DATS"):
        type("Mine", (DATS, mixin), {})()
    assert_plays_like(type("Mine", (mixin, DATS), {})(), DATS(0.3))


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"gama": 0.2}, "Mine.gama would never be used"),
        ({"gamma": 0.2, "__annotations__": {"gamma": float}}, "@dataclass"),
        ({"__init__": lambda self: setattr(self, "delta", 0.1)}, "uses the name delta"),
    ],
)
def test_what_a_decorator_could_still_mend_is_refused_when_the_policy_is_made(members, message):
    with pytest.raises(TypeError, match=message):
        type("Mine", (DATS,), members)()


def test_a_method_that_is_added_later_is_checked_too():
    mine = type("Mine", (DATS,), {})
    mine.flor = decaying
    with pytest.raises(TypeError, match="Mine.flor would never be used"):
        mine()


def test_a_step_that_wraps_ours_is_followed():
    class Wraps(DATS):
        @functools.wraps(DATS.floor)
        def floor(self, t):
            return 0.3

    assert_plays_like(Wraps(), DATS(0.3))


def test_a_subclass_may_change_a_default_and_have_a_helper():
    @dataclass(frozen=True)
    class Mine(DATS):
        gamma: float = 0.5

        def _helper(self):
            pass

    assert_plays_like(Mine(), DATS(0.5))


@dataclass(frozen=True)
class Level(DATS):
    level: float = 0.5

    def floor(self, t):
        return self.level


def test_a_setting_of_its_own_is_followed_and_shown_and_lands_nowhere_else():
    assert_plays_like(Level(level=0.3), DATS(0.3))
    assert repr(Level(level=0.3)) == "Level(gamma=0.01, kappa=1.0, warmup=0, level=0.3)"
    assert pickle.loads(pickle.dumps(Level(level=0.3))) == Level(level=0.3) != Level()
    plain = type("Plain", (DATS,), {"decay": 0.5, "floor": decaying})
    for variant, setting in (Level, "level"), (plain, "decay"):
        with pytest.raises(TypeError, match=f"would set gamma, and not {setting}"):
            variant(0.3)
    with pytest.raises(TypeError, match="decay is no setting yet.*@dataclass"):
        plain(decay=0.3)


def test_a_setting_may_also_be_a_keyword_or_come_from_its_own_init():
    @dataclass(frozen=True, kw_only=True, slots=True)
    class Keyword(DATS):
        decay: float = 0.5
        rng: np.random.Generator = field(default_factory=np.random.default_rng)
        floor = decaying

    by_init = type("Mine", (DATS,), {"__init__": own_init, "floor": decaying})
    assert repr(by_init(0.3)).endswith("decay=0.3)") and "decay=0.5" in repr(Keyword())
    assert_plays_like(by_init(0.3), Keyword(decay=0.3))
    assert not runs_of(by_init(0.3)).equals(runs_of(by_init()))


@pytest.mark.parametrize("step", ["score", "weight", "average", "believe", "drop", "share_out"])
def test_a_step_may_spoil_its_arguments_and_its_last_result(step):
    handed_back = []

    def spoiling(self, *arguments):
        for array in handed_back:
            array[...] = 7
        result = getattr(DATS, step)(self, *arguments)
        handed_back[:] = result if step == "average" else [result]
        for array in arguments:
            if isinstance(array, np.ndarray):
                array[...] = 7
        return result

    assert_plays_like(type("Mine", (DATS,), {step: spoiling})(), DATS())


@pytest.mark.parametrize(
    ("step", "wrong", "message"),
    [
        ("weight", lambda pi, t: pi[0], r"shape \(3,\); .* \(runs, arms\) = \(5, 3\)"),
        ("weight", lambda pi, t: pi[:1], r"shape \(1, 3\)"),
        ("weight", lambda pi, t: np.log(pi), "at least 0"),
        ("score", lambda mean, pulled, reward, pi: None, "returned None"),
        ("average", lambda sums, score, h: score, "one ndarray; return a pair"),
        ("believe", lambda sigma, t: sigma.T, r"shape \(3, 5\)"),
        ("believe", lambda sigma, t: sigma * np.nan, "nan"),
        ("drop", lambda mu, sd, active, horizon: ~active, "at least one in each run"),
        ("drop", lambda mu, sd, active, horizon: mu, "True for each arm that stays"),
        ("floor", lambda t: 2 / t, "returned 2. for a run; return a share from 0 to 1"),
        ("floor", lambda t: [0.1, 0.1, 0.1], r"shape \(3,\); .* one number"),
        ("share_out", lambda best, active, t: best**2, "sum to 1"),
    ],
)
def test_a_wrong_result_names_the_step_and_what_is_wanted(step, wrong, message):
    mine = type("Mine", (DATS,), {step: staticmethod(wrong)})
    with pytest.raises(ValueError, match=rf"^Mine\.{step}\(\) (?=returned).*?{message}"):
        simulate(mine(), ARMS, 50, runs=3)


def test_one_number_may_stand_for_every_weight():
    assert_plays_like(type("Mine", (DATS,), {"weight": lambda self, pi, t: 1})(), TSDR())


@pytest.mark.parametrize("warmup", [0, 5])
def test_the_steps_keep_each_arms_runs_side_by_side(warmup):
    """With the arrays in the other order, a variant on two arms takes half as long again."""
    agent = DATS(warmup=warmup).start_runs(n_arms=3, horizon=20, runs=4)
    for t in range(20):
        agent.probabilities()
        agent.update(np.full(4, t % 3), np.zeros(4))
    assert all(x.flags.f_contiguous for x in (agent.pi, agent.mu, agent.sigma, agent.sums.mean))
