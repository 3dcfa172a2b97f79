import json
import os
import secrets
import shlex
import shutil
import sys
from pathlib import Path

import jsonschema
import pytest
import ray
from helpers import ROOT, can_make_namespaces, require, shell, swinging_clip
from ruamel.yaml import YAML

CLUSTER = YAML(typ="safe").load(ROOT / "ray_cluster.yaml")
HOSTS = {"head": "10.99.0.1", "worker": "10.99.0.2"}


def test_the_cluster_file_is_valid_and_installs_this_checkout():
    schema = Path(ray.__file__).parent / "autoscaler" / "ray-schema.json"
    jsonschema.validate(CLUSTER, json.loads(schema.read_text()))
    assert CLUSTER["file_mounts"]["~/dacs"] == "."
    assert any("pip install" in c and "dacs[cluster]" in c for c in CLUSTER["setup_commands"])


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """Run `on_two_hosts.py` on the head of a cluster, in a folder that the worker cannot see.

    The hosts are network namespaces with a cable between them and no route out.
    """
    require(can_make_namespaces(), "the right to make namespaces")
    home, own = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("own")
    for name in ("on_two_hosts.py", "own_sense.py"):
        shutil.copy(Path(__file__).with_name(name), own)
    for name in ("cramp.py", "cramp.yaml"):
        shutil.copy(ROOT / "examples" / name, own)
    swinging_clip(own / "walk.bvh", seconds=1.5)
    # `ray start` notes its address in /tmp/ray, where any other Ray of this machine would find it.
    lines = [f"mkdir -p {path} && mount -t tmpfs none {path}" for path in ("/run", "/tmp/ray")]
    lines += [f"ip netns add {host}" for host in HOSTS]
    lines.append("ip link add cable netns head type veth peer name cable netns worker")
    for host, address in HOSTS.items():
        lines += [f"ip -n {host} address add {address}/24 dev cable"]
        lines += [f"ip -n {host} link set {device} up" for device in ("lo", "cable")]
    for host in HOSTS:
        # `ray stop` would end every Ray in sight.
        starts = [c for c in CLUSTER[f"{host}_start_ray_commands"] if c != "ray stop"]
        hidden = f"mount -t tmpfs none {shlex.quote(str(own))}; " * (host == "worker")
        lines += [f"ip netns exec {host} bash -ec {shlex.quote(hidden + c)}" for c in starts]
    run = [sys.executable, "on_two_hosts.py", f"{HOSTS['head']}:6379"]
    lines += [
        f"cd {shlex.quote(str(own))}",
        f"RAY_AUTH_MODE=token ip netns exec head {shlex.join(run)}",
    ]

    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    (home / ".ray").mkdir()
    (home / ".ray" / "auth_token").write_text(secrets.token_hex(32))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"HOME": str(home), "PATH": path, "RAY_HEAD_IP": HOSTS["head"]}
    # Every process ends with the first one of its namespace.
    apart = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    script = "\n".join([*lines, "exit"])
    outcome = shell([*apart, "bash", "-ec", script], env=environment, cwd=home, timeout=900)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    return json.loads((own / "outcomes.json").read_text())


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
