"""Run the command that the arguments name."""

import argparse
import logging
from contextlib import closing

from ..core.settings import Settings
from .arguments import given_settings
from .base import log
from .progress import Progress
from .run_commands import RunCommands
from .tool_commands import ToolCommands


def run_command(arguments: argparse.Namespace) -> int:
    with closing(Progress()) as progress:
        log.addHandler(progress)
        log.setLevel(logging.INFO)
        log.propagate = False
        try:
            kind = RunCommands if hasattr(RunCommands, arguments.command) else ToolCommands
            commands = kind(arguments, Settings.load(**given_settings(arguments)), progress)
            return int(getattr(commands, arguments.command)())
        finally:
            log.removeHandler(progress)
