"""The Gymnasium environment."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import dacs
from dacs.gym import RobotEnv

SHORT = {"set": {"duration": "0.5 s"}, "grid": {}}


def episode(env, seed):
    env.action_space.seed(seed)
    steps = [(env.reset(seed=seed)[0].tolist(), 0.0)]
    for _ in range(50):
        observation, reward, *_ = env.step(env.action_space.sample())
        steps.append((observation.tolist(), reward))
    return steps


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("study", ["shared-bench-study", "aisle-study"])
def test_it_passes_gymnasiums_checks(study):
    check_env(gymnasium.make("dacs/Robot-v0", study=study).unwrapped)


@pytest.mark.slow
def test_a_seed_repeats_an_episode():
    first = episode(env := RobotEnv(), 1)
    assert episode(env, 2) != first
    assert episode(env, 1) == episode(RobotEnv(), 1) == first


def test_worlds_reset_one_by_one():
    envs = gymnasium.make_vec("dacs/Robot-v0", 2, overrides=SHORT)
    envs.reset(seed=0)
    actions = np.full(envs.action_space.shape, 0.3, np.float32)
    for _ in range(4):
        before = envs.step(actions)[0]
    after = envs.reset(options={"reset_mask": np.array([True, False])})[0]
    assert (after == before).all(axis=1).tolist() == [False, True]
    ends = np.array([envs.step(actions)[3] for _ in range(11)])
    assert ends.sum(axis=0).tolist() == [1, 1]
    assert ends.argmax(axis=0).tolist() == [9, 5]


@pytest.mark.slow
def test_an_agent_earns_by_reaching_goals_and_pays_for_striking_the_operator():
    env = RobotEnv(overrides={"vary": {}, "set": {"robots.arm.phase": 1.6}})
    over, down = np.radians([[46.8, 41.0, 66.0, 73.0], [46.8, 55.0, 73.3, 53.4]])
    observation, steps = env.reset(seed=0)[0], []
    for step in range(60):
        action = np.clip(3.0 * ((down if step > 30 else over) - observation[:4]), -1, 1)
        observation, reward, _, _, info = env.step(action)
        steps.append((reward, info))
    reward, info = min(steps, key=lambda own: own[0])
    assert info["force"] > 100
    assert reward < -1
    assert any(info["clamped"] for _, info in steps)
    assert any(info["reflexes"] for _, info in steps)

    env = RobotEnv("aisle-study", overrides={"set": {"avatars.picker.at": [0, 0, -9]}})
    observation, total = env.reset(seed=0)[0], 0.0
    way = abs(observation[6])
    for _ in range(170):
        action = [np.clip(2.0 * observation[6], -1, 1), 0, 0]
        observation, reward, _, _, info = env.step(np.array(action))
        total += reward
        if info["reached"]:
            break
    assert total == pytest.approx(way + 1, abs=0.05)


def test_a_study_without_that_robot_is_refused():
    with pytest.raises(dacs.InputError, match="Did you mean 'arm'"):
        RobotEnv(robot="arn")
    with pytest.raises(dacs.InputError, match="needs a scenario with a robot"):
        RobotEnv("stove-study")
