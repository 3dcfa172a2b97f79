import json
from pathlib import Path

import jsonschema
import pytest
import ray
from helpers import can_make_namespaces, require
from system.two_hosts import CLUSTER, HOSTS, on_the_head


def test_the_cluster_file_is_valid_and_installs_this_checkout():
    schema = Path(ray.__file__).parent / "autoscaler" / "ray-schema.json"
    jsonschema.validate(CLUSTER, json.loads(schema.read_text()))
    assert CLUSTER["file_mounts"]["~/dacs"] == "."
    assert any("pip install" in c and "dacs[cluster]" in c for c in CLUSTER["setup_commands"])


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    require(can_make_namespaces(), "the right to make namespaces")
    return on_the_head("on_two_hosts.py", tmp_path_factory.mktemp("cluster"))


@pytest.mark.parametrize("kind", ["shards", "sweep", "limb", "plug-in"])
def test_two_hosts_give_what_one_process_does(outcomes, kind):
    assert outcomes[kind] == {"same": True, "hosts": sorted(HOSTS.values())}


def test_a_short_cut_is_waited_out(outcomes):
    assert outcomes["short cut"] == []


@pytest.mark.parametrize("fault", ["long cut", "lost host"])
def test_the_workers_actors_move_to_the_head(outcomes, fault):
    assert outcomes[fault]["same"]
    assert outcomes[fault]["from"] == [HOSTS["worker"]]
    assert outcomes[fault]["hosts"] == [HOSTS["head"]]


def test_a_wrong_token_is_refused_with_a_message(outcomes):
    status, message = outcomes["wrong token"]
    assert (status, "Traceback" in message) == (1, False)
    assert "error: cannot join the Ray cluster" in message


def test_a_study_runs_as_a_ray_job(outcomes):
    assert outcomes["job"] == {"status": 0, "same": True}
