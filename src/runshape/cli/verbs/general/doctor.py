"""`runshape doctor`."""

import sys

import click

from runshape.cli.options import json_option
from runshape.cli.terminal import print_json, say


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
    """Check what works here, and say what to install."""
    from runshape.doctor import run_checks

    checks = run_checks()
    if as_json:
        print_json({"checks": checks})
    else:
        for check in checks:
            say(f"{'ok' if check.ok else 'MISSING':<9}{check.name}: {check.detail}")
    sys.exit(1 if any(check.required and not check.ok for check in checks) else 0)
