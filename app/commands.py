"""Run the command that the arguments name."""

import argparse
import logging
from contextlib import closing

from ..core.ownership import protect_home
from ..core.proxies import settle_proxy_variables
from ..core.settings import Settings
from .arguments import given_settings
from .base import log
from .bench_command import BenchCommand
from .catalog_commands import CatalogCommands
from .doctor.command import DoctorCommand
from .eval_command import EvalCommand
from .index_command import IndexCommand
from .progress import Progress
from .run_commands import RunCommands
from .server_commands import ServerCommands
from .tool_commands import ToolCommands
from .train_command import TrainCommand
from .version_commands import VersionCommands


def run_command(arguments: argparse.Namespace) -> int:
    settle_proxy_variables()
    with closing(Progress()) as progress:
        log.addHandler(progress)
        log.setLevel(logging.INFO)
        log.propagate = False
        try:
            kinds = (
                RunCommands,
                VersionCommands,
                CatalogCommands,
                IndexCommand,
                ToolCommands,
                DoctorCommand,
                ServerCommands,
                BenchCommand,
                EvalCommand,
                TrainCommand,
            )
            kind = next(kind for kind in kinds if hasattr(kind, arguments.command))
            settings = Settings.load(**given_settings(arguments))
            protect_home(settings.folder)
            commands = kind(arguments, settings, progress)
            return int(getattr(commands, arguments.command)())
        finally:
            log.removeHandler(progress)
