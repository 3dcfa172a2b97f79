"""The commands that serve MMUs, make their keys, and describe scenarios."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dacs.cli.plugins import Plugins


def serve(
    places: Annotated[
        list[Path] | None,
        Argument(metavar="[PATH]...", help="More MMUs: *.mmu.json files, or folders with such."),
    ] = None,
    host: Annotated[str, Option(help="Any but loopback needs --keys.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 is any free one.")] = 5570,
    keys: Annotated[
        Path | None, Option(metavar="DIR", help="The folder that 'dacs keys' made.")
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Offer MMUs and services to other processes, until it is interrupted."""
    from dacs.cli import report
    from dacs.mmus.served import serve as start

    report.announce_compilation()
    address = f"[{host}]:{port}" if ":" in host and "[" not in host else f"{host}:{port}"
    with start(*places or (), address=address, keys=keys) as server:
        for name, own in server.descriptions.items():
            print(f"{name:<12} {own.description}")
        print(f"Serving on tcp://{server.address}{' with CURVE keys' * bool(keys)}", flush=True)
        server.wait()


def keys(folder: Annotated[Path, Argument(metavar="DIR", help="Where to put them.")]) -> None:
    """Make the CURVE keys for 'dacs serve' and its clients."""
    from cosim.remote import make_keys

    make_keys(folder)
    print(f"Wrote {folder}. The server needs server.key_secret and client.key;")
    print("a client needs client.key_secret and server.key.")


def schema(plugins: Plugins = None) -> None:
    """Print the JSON Schema of scenario files, for editors."""
    from dacs.scenario.json_schema import scenario_schema

    print(json.dumps(scenario_schema(), indent=1))
