"""The `scoregaze` command. Each subcommand has a module here, and imports what is heavy only when it runs."""

import importlib
from typing import Any

import click

from scoregaze.cli.terminal import printable
from scoregaze.errors import OUT_OF_MEMORY, ScoregazeError, is_out_of_memory

UNUSABLE_INPUT = 2
COMMANDS = ["demo", "read", "align", "serve", "track", "sync", "identify", "batch", "evaluate"]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(importlib.import_module(f"scoregaze.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ScoregazeError as error:
            click.echo(f"scoregaze: {printable(str(error))}", err=True)
        except Exception as error:
            if not is_out_of_memory(error):
                raise
            click.echo(f"scoregaze: {OUT_OF_MEMORY}", err=True)
        ctx.exit(UNUSABLE_INPUT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="scoregaze")
def main() -> None:
    """Point a camera at printed music, and every notehead knows its pitch, bar and time."""
    from scoregaze.processes import lift_pillow_limit

    lift_pillow_limit()
