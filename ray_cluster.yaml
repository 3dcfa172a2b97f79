# A Ray cluster on machines that you reach by SSH, each with Python 3.11 or later.
# Fill in the addresses and the user, then follow docs/clusters.md.
cluster_name: dacs

provider:
  type: local
  head_ip: 192.0.2.10
  worker_ips: [192.0.2.11]

auth:
  ssh_user: ubuntu

file_mounts:
  ~/dacs: .
  # Make it once with: ray get-auth-token --generate
  ~/.ray/auth_token: ~/.ray/auth_token
rsync_exclude: ["**/.git", "**/.git/**"]
rsync_filter: [.gitignore]

setup_commands:
  - python3 -m venv ~/dacs-env
  - ~/dacs-env/bin/pip install --quiet -c ~/dacs/constraints.txt "$HOME/dacs[cluster]"
  - grep -q dacs-env ~/.bashrc || echo 'export PATH="$HOME/dacs-env/bin:$PATH"' >> ~/.bashrc
  # Compiles the kernels now, so that no actor has to.
  - ~/dacs-env/bin/dacs run stove --placement inline --out ~/dacs-env/first-run --overwrite

# Each host listens on its first address. Change that where it has several.
head_start_ray_commands:
  - ray stop
  - >-
    RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
    ray start --head --port=6379 --node-ip-address="$(hostname -I | cut -d' ' -f1)"
    --include-dashboard=false --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - >-
    RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
    ray start --address="$RAY_HEAD_IP:6379" --node-ip-address="$(hostname -I | cut -d' ' -f1)"
