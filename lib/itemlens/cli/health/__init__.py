"""Commands that put a benchmark on trial."""

import typer

from itemlens.cli.health import abilities, checks, contamination, holdout, leaderboards, track_record

commands = typer.Typer()
for module in (checks, abilities, contamination):
    commands.add_typer(module.commands)
for name, module in (("holdout", holdout), ("leaderboard", leaderboards), ("record", track_record)):
    commands.add_typer(module.commands, name=name)
