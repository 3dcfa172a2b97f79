"""A Ray cluster of two network namespaces, with a cable between them and no route out."""

import json
import os
import secrets
import shlex
import shutil
import sys
from pathlib import Path

import yaml
from helpers import ROOT, shell, swinging_clip

CLUSTER = yaml.safe_load((ROOT / "ray_cluster.yaml").read_text())
HOSTS = {"head": "10.99.0.1", "worker": "10.99.0.2"}


def on_the_head(script, folder, *arguments, timeout=900):
    """Run a script of this folder where the worker cannot see it, and return its outcomes.json."""
    home, own = folder / "home", folder / "own"
    home.mkdir()
    own.mkdir()
    for name in (script, "own_sense.py"):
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
        # The manual turns the dashboard on for jobs.
        starts = [
            c.replace("--include-dashboard=false", "--include-dashboard=true") for c in starts
        ]
        hidden = f"mount -t tmpfs none {shlex.quote(str(own))}; " * (host == "worker")
        lines += [f"ip netns exec {host} bash -ec {shlex.quote(hidden + c)}" for c in starts]
    run = [sys.executable, script, f"{HOSTS['head']}:6379", *map(str, arguments)]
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
    outcome = shell(
        [*apart, "bash", "-ec", "\n".join([*lines, "exit"])],
        env=environment,
        cwd=home,
        timeout=timeout,
    )
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    return json.loads((own / "outcomes.json").read_text())
