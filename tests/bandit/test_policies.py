import copy
import json
import math
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, chisquare
from sklearn.linear_model import Ridge

import bandit
from bandit import InputError, LinUCB, PrintedLinUCB, PrintedTreeUCB, PrintedUCB, TreeMix, TreeUCB
from bandit.bounds import Z_95, wald, wilson
from bandit.catalogue import CLASSES
from bandit.environments import Environment
from bandit.policies.allocation import chance_of_best

ARMS = ["red", "green", "blue"]
FIXTURES = Path(__file__).parent / "policies_v1.json"
every_policy = pytest.mark.parametrize("kind", [getattr(bandit, name) for name in CLASSES.values()])


def world(rounds, seed=0):
    return Environment.generate("tree", seed).draw(rounds, np.random.default_rng(seed), continuous=True)


def drive(policy, rows, part=slice(None)):
    choices = []
    for context, outcome in zip(rows.contexts[part], rows.outcomes[part], strict=True):
        choices.append(ARMS.index(policy.choose(context)))
        policy.update(context, ARMS[choices[-1]], outcome[choices[-1]])
    return choices


def test_formula_2_on_worked_values():
    assert wald(5, 10, Z_95) == pytest.approx(0.5 + 1.96 * 0.158114, abs=1e-4)
    assert wald(20, 100, Z_95) == pytest.approx(0.2 + 1.96 * 0.04, abs=1e-4)
    assert (wald(0, 3, Z_95), wald(3, 3, Z_95)) == (0, 1)


def test_printed_treeucb_plays_the_best_of_formula_2():
    # 5 of 10 has the bound 0.8099. 72 of 100 has 0.8080, and 73 of 100 has 0.8170.
    for wins, best in ((72, "few"), (73, "many")):
        rewards = [1] * 5 + [0] * 5 + [1] * wins + [0] * (100 - wins)
        policy = PrintedTreeUCB(["few", "many"]).update_many(
            [[0]] * 110, ["few"] * 10 + ["many"] * 100, rewards
        )
        assert policy.choose([0]) == best
        assert policy.estimates([0]) == {"few": 0.5, "many": wins / 100}


@pytest.mark.parametrize(("wins", "rows"), [(0, 1), (3, 10), (40, 40)])
def test_the_wilson_bound_is_scipys(wins, rows):
    interval = binomtest(wins, rows).proportion_ci(method="wilson")
    assert (wilson(wins, rows, -Z_95), wilson(wins, rows, Z_95)) == pytest.approx(tuple(interval))


def test_the_printed_form_starves_an_unlucky_arm_and_the_sound_form_does_not():
    outcomes = (np.random.default_rng(0).random((500, 2)) < [0.8, 0.3]).astype(int)
    shares = [
        kind([0, 1]).update_many([[0], [0]], [0, 1], [0, 1]).play(np.zeros((500, 1)), outcomes).mean()
        for kind in (PrintedTreeUCB, TreeUCB)
    ]
    assert shares[0] == 1 and shares[1] < 0.1


def test_printed_ucb_is_ucb1():
    rows, policy = world(300), PrintedUCB(ARMS)
    choices = np.array(drive(policy, rows))
    for turn in range(3, 300):
        plays = np.bincount(choices[:turn])
        wins = np.bincount(choices[:turn], rows.outcomes[np.arange(turn), choices[:turn]])
        bounds = wins / plays + np.sqrt(2 * np.log(turn) / plays)
        assert bounds[choices[turn]] == pytest.approx(bounds.max())


@pytest.mark.parametrize("kind", [LinUCB, PrintedLinUCB])
def test_linucb_is_ridge_regression_and_its_bound(kind):
    rows, policy = world(250), kind(ARMS, alpha=1)
    x, arms = rows.contexts[:200], np.arange(200) % 3
    y = rows.outcomes[np.arange(200), arms]
    policy.update_many(x, np.array(ARMS)[arms], y)
    z = rows.contexts
    if kind is LinUCB:
        measured = x[:184]  # the last time that they had grown by a quarter
        z = np.column_stack([np.ones(250), (z - measured.mean(axis=0)) / measured.std(axis=0)])
    own = [z[:200][arms == arm] for arm in range(3)]
    ridges = [Ridge(fit_intercept=False).fit(own[arm], y[arms == arm]) for arm in range(3)]
    for context, query in zip(rows.contexts[200:], z[200:], strict=True):
        means = [query @ ridge.coef_ for ridge in ridges]
        widths = [math.sqrt(query @ np.linalg.solve(np.eye(len(query)) + a.T @ a, query)) for a in own]
        assert list(policy.estimates(context).values()) == pytest.approx(means)
        assert policy.choose(context) == ARMS[np.argmax(np.add(means, widths))]


def test_standardised_linucb_ignores_units_and_constants():
    rows = world(400)
    other = np.column_stack([rows.contexts * [1e6, 1e-6, 1] + [0, 0, 1e9], np.full(400, 0.1)])
    choices = [LinUCB(ARMS).play(contexts, rows.outcomes) for contexts in (rows.contexts, other)]
    assert np.array_equal(*choices)


@every_policy
def test_a_policy_starts_with_no_data_and_breaks_ties_by_its_seed(kind):
    firsts = [kind(ARMS, seed).choose([1, 2]) for seed in range(90)]
    assert firsts == [kind(ARMS, seed=seed).choose([1, 2]) for seed in range(90)]
    assert min(map(firsts.count, ARMS)) > 15
    assert all(map(math.isnan, kind(ARMS).estimates([1, 2]).values()))


@every_policy
def test_only_available_arms_are_chosen(kind):
    policy = kind(ARMS).update_many([[1]] * 30, ARMS * 10, [1, 0, 0] * 10)
    chosen = {policy.choose([1], available=["green", "blue"]) for _ in range(200)}
    # TreeMix grew each arm's trees at its own time, so to it the two are not tied.
    assert chosen <= {"green", "blue"} and (len(chosen) == 2 or kind is TreeMix)


@every_policy
def test_play_is_choose_and_update(kind):
    rows = world(600)
    assert kind(ARMS, 3).play(rows.contexts, rows.outcomes).tolist() == drive(kind(ARMS, 3), rows)


@every_policy
def test_a_batch_teaches_what_single_updates_do(kind):
    rows, arms = world(400), (ARMS * 134)[:400]
    contexts, rewards = np.floor(rows.contexts), rows.outcomes[np.arange(400), np.arange(400) % 3]
    single, batch = kind(ARMS), kind(ARMS).update_many(contexts, arms, rewards)
    for row in zip(contexts, arms, rewards, strict=True):
        single.update(*row)
    if kind is TreeMix:  # it takes its scales from the whole batch
        assert batch.probabilities(contexts) == pytest.approx(single.probabilities(contexts), abs=0.1)
    else:
        assert drive(single, world(100, 1)) == drive(batch, world(100, 1))


@every_policy
@pytest.mark.parametrize("before", [0, 1, 256, 599])
def test_a_reloaded_policy_makes_the_same_later_choices(kind, before, tmp_path):
    rows, policy = world(before + 300), kind(ARMS, seed=5)
    drive(policy, rows, slice(before))
    policy.choose(rows.contexts[0])
    policy.save(tmp_path / "policy.json")
    twins = [bandit.load(tmp_path / "policy.json"), pickle.loads(pickle.dumps(policy)), copy.deepcopy(policy)]
    policy.estimates(rows.contexts[1])  # looking changes nothing
    later = drive(policy, rows, slice(before, None))
    assert all(type(twin) is kind and drive(twin, rows, slice(before, None)) == later for twin in twins)


@pytest.mark.parametrize("kind", [TreeUCB, bandit.TreeBootstrap])
def test_reloading_at_every_round_changes_no_choice(kind):
    rows, policy, choices = world(60), kind(ARMS, exact_rows=3, bins=4, split_test=0), []
    whole = copy.deepcopy(policy).play(rows.contexts, rows.outcomes)
    for turn in range(60):
        policy = bandit.from_json(policy.to_json())
        choices += drive(policy, rows, slice(turn, turn + 1))
    assert choices == whole.tolist()


def test_policies_of_format_1_still_open():
    cases = json.loads(FIXTURES.read_text())
    assert {case["saved"]["policy"] for case in cases} == set(CLASSES.values()) - {"TreeMix"}
    for case in cases:
        policy = bandit.from_json(json.dumps(case["saved"]))
        assert policy.estimates([1, 2]) == pytest.approx(case["estimates"])
        assert [policy.choose([step, 2]) for step in range(8)] == case["choices"]


def test_policies_of_format_1_go_on_choosing_as_the_release_that_wrote_them_did():
    """The release saved each policy with arm c untried, chose 20 times, and then played on."""
    fixture = json.loads(FIXTURES.with_name("policies_v1_in_use.json").read_text())
    rows = list(zip(fixture["contexts"], fixture["outcomes"], strict=True))
    for case in fixture["cases"]:
        policy = bandit.from_json(bandit.from_json(json.dumps(case["saved"])).to_json())
        assert "".join(policy.choose(context) for context, _ in rows[:20]) == case["batch"]
        for (context, outcome), arm in zip(rows[20:], case["later"], strict=True):
            assert policy.choose(context) == arm
            policy.update(context, arm, outcome["abc".index(arm)])


@every_policy
def test_an_untried_arm_gets_an_even_share_of_a_batch(kind):
    policy = kind(ARMS).update_many([[1]] * 40, ARMS[:2] * 20, [1, 0] * 20)
    assert [policy.choose([1]) for _ in range(3000)].count("blue") == pytest.approx(1000, abs=110)
    assert policy.probabilities([[1]])[0, 2] == pytest.approx(1 / 3)


@every_policy
def test_frames_are_read_by_name(kind):
    rows = world(300)
    frame, arms = pd.DataFrame(rows.contexts, columns=["a", "b", "c"]), ARMS * 100
    rewards = rows.outcomes[np.arange(300), np.arange(300) % 3]
    plain = kind(ARMS).update_many(rows.contexts, arms, rewards)
    named = bandit.from_json(kind(ARMS).update_many(frame[:100], arms[:100], rewards[:100]).to_json())
    swapped = frame[["c", "a", "b"]].assign(customer="Ada")
    named.update_many(swapped[100:], arms[100:], rewards[100:])
    assert named.estimates(swapped.iloc[0]) == named.estimates(rows.contexts[0])
    assert named.estimates(swapped.iloc[0].to_dict()) == named.estimates(rows.contexts[0])
    assert np.array_equal(named.probabilities(swapped), named.probabilities(rows.contexts))
    assert named.probabilities(frame) == pytest.approx(plain.probabilities(frame), abs=0.1)
    with pytest.raises(InputError, match="lacks 'b'"):
        named.choose(frame.rename(columns={"b": "d"}).iloc[0])


@every_policy
def test_propensities_are_the_frequencies_of_the_draws(kind):
    policy, context = kind(ARMS), [4, 2, 7]
    drive(policy, world(30))
    chances = policy.probabilities([context], floor=0.05)[0]
    arms, propensities = policy.assign([context] * 20_000, floor=0.05)
    assert chances.min() >= 0.05 and chisquare(list(map(arms.count, ARMS)), 20_000 * chances).pvalue > 1e-3
    assert propensities == pytest.approx(chances[list(map(ARMS.index, arms))])
    assert set(policy.assign([context] * 500, ["red", "blue"])[0]) == {"red", "blue"}


def test_the_chance_of_being_best_is_that_of_a_simulation():
    means, deviations = np.array([0.3, 0.35, 0.2, 0.34]), np.array([0.02, 0.05, 0.2, 0.001])
    draws = np.random.default_rng(0).normal(means, deviations, (200_000, 4))
    expected = np.bincount(draws.argmax(axis=1)) / len(draws)
    assert chance_of_best(means[None], deviations[None])[0] == pytest.approx(expected, abs=0.03)


def test_a_damaged_or_newer_file_is_refused(tmp_path):
    text = TreeUCB([0, 1]).update_many([[1], [2]], [0, 1], [1, 0]).to_json()
    for damaged in (text[:-9], "[]", text.replace("TreeUCB", "load"), text.replace("[1, 0]", "[7, 0]")):
        with pytest.raises(InputError, match="damaged"):
            bandit.from_json(damaged)
    with pytest.raises(InputError, match="Upgrade"):
        bandit.from_json(text.replace('"version": 2', '"version": 3'))
    with pytest.raises(InputError, match="cannot be opened"):
        bandit.load(tmp_path / "absent.json")


MISTAKES = [
    ("0 or 1", lambda policy: policy.update([1, 2, 3], "red", 0.5)),
    ("0 or 1", lambda policy: policy.update([1, 2, 3], "red", "1")),
    ("0 or 1", lambda policy: policy.update([1, 2, 3], "red", math.nan)),
    ("0 or 1", lambda policy: policy.update_many([[1, 2, 3]] * 2, ARMS[:2], [1, 2])),
    ("no arm 'pink'", lambda policy: policy.update([1, 2, 3], "pink", 1)),
    ("no arm 'pink'", lambda policy: policy.choose([1, 2, 3], ["red", "pink"])),
    ("at least one", lambda policy: policy.choose([1, 2, 3], [])),
    ("arms themselves", lambda policy: policy.choose([1, 2, 3], [True, False, True])),
    ("holds nan", lambda policy: policy.update([1, math.nan, 3], "red", 1)),
    ("holds inf", lambda policy: policy.choose([1, math.inf, 3])),
    ("row of numbers", lambda policy: policy.choose([1, "two", 3])),
    ("one row", lambda policy: policy.choose([[1, 2, 3]])),
    ("2 contexts, 3 arms", lambda policy: policy.update_many([[1, 2, 3]] * 2, ARMS, [1, 0])),
    ("outcomes", lambda policy: policy.play([[1, 2, 3]], [[0, 1, 2]])),
]
WRONG_LENGTHS = [
    ("length 3, not 2", lambda policy: policy.choose([1, 2])),
    ("length 3, not 4", lambda policy: policy.update([1, 2, 3, 4], "red", 1)),
]


@every_policy
@pytest.mark.parametrize("rounds", [0, 20])
def test_a_mistake_gets_a_clear_error_and_changes_nothing(kind, rounds):
    policy = kind(ARMS)
    drive(policy, world(20), slice(rounds))
    before = policy.to_json()
    for message, mistake in MISTAKES + (WRONG_LENGTHS if rounds else []):
        with pytest.raises(InputError, match=message):
            mistake(policy)
        assert policy.to_json() == before


@pytest.mark.parametrize(
    "settings",
    [{"arms": []}, {"arms": [1, 1]}, {"arms": 3}, {"seed": -1}, {"z": math.nan}, {"bound": "x"}, {"bins": 1}],
)
def test_wrong_settings_are_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        TreeUCB(**{"arms": ARMS} | settings)
