import json
import os
import secrets
import shlex
import sys
from pathlib import Path

import jsonschema
import ray
from helpers import DACS, ROOT, can_make_namespaces, require, shell
from ruamel.yaml import YAML

import dacs

CLUSTER = YAML(typ="safe").load(ROOT / "ray_cluster.yaml")
HOSTS = {"head": "10.99.0.1", "worker": "10.99.0.2"}


def test_the_cluster_file_is_valid_and_installs_this_checkout():
    schema = Path(ray.__file__).parent / "autoscaler" / "ray-schema.json"
    jsonschema.validate(CLUSTER, json.loads(schema.read_text()))
    assert CLUSTER["file_mounts"]["~/dacs"] == "."
    assert any("pip install" in c and "dacs[cluster]" in c for c in CLUSTER["setup_commands"])


def test_two_hosts_write_the_same_bytes(tmp_path):
    """The hosts are network namespaces with a cable between them and no route out."""
    require(can_make_namespaces(), "the right to make namespaces")
    lines = ["mount -t tmpfs none /run", *(f"ip netns add {host}" for host in HOSTS)]
    lines.append("ip link add cable netns head type veth peer name cable netns worker")
    for host, address in HOSTS.items():
        lines += [f"ip -n {host} address add {address}/24 dev cable"]
        lines += [f"ip -n {host} link set {device} up" for device in ("lo", "cable")]
    for host in HOSTS:
        # `ray stop` would end every Ray in sight.
        starts = [c for c in CLUSTER[f"{host}_start_ray_commands"] if c != "ray stop"]
        lines += [f"ip netns exec {host} bash -c {shlex.quote(start)}" for start in starts]
    run = [
        *DACS,
        "run",
        "stove",
        "--address",
        f"{HOSTS['head']}:6379",
        "--out",
        str(tmp_path / "b"),
    ]
    lines.append(f"ip netns exec head {shlex.join(run)}")

    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    (tmp_path / ".ray").mkdir()
    (tmp_path / ".ray" / "auth_token").write_text(secrets.token_hex(32))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"HOME": str(tmp_path), "PATH": path, "RAY_HEAD_IP": HOSTS["head"]}
    dacs.run("stove", tmp_path / "a", overrides={"placement": "inline"})
    # Every process ends with the first one of its namespace.
    apart = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    outcome = shell(
        [*apart, "bash", "-ec", "\n".join([*lines, "exit"])], env=environment, timeout=600
    )

    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    actors = json.loads((tmp_path / "b" / "summary.json").read_text())["actors"]
    assert {actor["host"] for actor in actors} == set(HOSTS.values())
    for name in ("worker.bvh", "events.jsonl"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
