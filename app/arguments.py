"""The command line's grammar. It imports nothing heavy, so that `--help` is instant."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn

from ..core.errors import UsageError
from ..core.settings import SETTINGS_FILE, Settings, flag
from ..core.text import well_formed
from ..evals.bench.parts import PARTS
from ..evals.methods.names import METHODS

ALL_GROUPS = ("model", "sources", "report", "checking", "judge", "limits", "storage", "server", "output")
RUN_GROUPS = ("model", "sources", "report", "checking", "limits", "storage")
EPILOG = (
    f"Each setting is also a variable, such as WEBTHINKER_BASE_URL, and a key of {SETTINGS_FILE}, "
    "in the current folder or in your config folder."
)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def build_parser() -> Parser:
    parser = Parser(
        prog="webthinker", description="A research agent that searches as it thinks, and quotes its sources."
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, text: str, groups: tuple[str, ...]) -> argparse.ArgumentParser:
        # An abbreviation that works today would break when a flag is added.
        added = commands.add_parser(name, help=text, description=text, epilog=EPILOG, allow_abbrev=False)
        if name not in ("serve", "mcp"):
            groups = (*groups, "output")
        _add_settings(added, groups)
        return added

    ask = command(
        "ask", "answer a question, with quoted sources", tuple(each for each in RUN_GROUPS if each != "report")
    )
    ask.add_argument("question", nargs="+", metavar="QUESTION")
    report = command("report", "write a report in which every cited claim is checked", RUN_GROUPS)
    report.add_argument("topic", nargs="+", metavar="TOPIC")
    resume = command("resume", "carry on a run that was stopped, or follow up a finished one", RUN_GROUPS)
    resume.add_argument("run", metavar="RUN")
    resume.add_argument("reply", nargs="?", metavar="REPLY", help="a follow-up, or a comment on a paused plan")
    undo = command("undo", "take back the latest follow-up that changed a report", ("storage",))
    undo.add_argument("run", metavar="RUN")
    versions = command("versions", "list a report's versions, show what one changed, or go back to it", ("storage",))
    versions.add_argument("run", metavar="RUN")
    versions.add_argument("number", nargs="?", type=int, metavar="N", help="show what this version changed")
    versions.add_argument("--restore", action="store_true", help="make version N the newest, and keep the others")
    edit = command("edit", "edit a report's section in your editor, and have its claims checked again", RUN_GROUPS)
    edit.add_argument("run", metavar="RUN")
    edit.add_argument("section", metavar="HEADING")
    runs = command("runs", "list the runs, or delete some", ("storage",))
    runs.add_argument(
        "delete", nargs="?", choices=["delete"], help="remove checkpoints, and text that no other run uses"
    )
    runs.add_argument("ids", nargs="*", metavar="RUN")
    runs.add_argument("--older-than", metavar="AGE", help="those left alone for longer, such as 30d, 12h or 2w")
    indexes = command("indexes", "list the indexes of corpora, or delete some", ("storage",))
    indexes.add_argument("delete", nargs="?", choices=["delete"], help="remove the index, and leave the documents")
    indexes.add_argument("names", nargs="*", metavar="FOLDER_OR_ID")
    indexes.add_argument("--all", action="store_true", help="delete every index")
    about = f"let a folder's {SETTINGS_FILE}, as it is now, name programs, addresses and paths"
    trust = commands.add_parser("trust", help=about, description=about, allow_abbrev=False)
    trust.add_argument("place", nargs="?", type=Path, default=Path(), metavar="DIR", help="default: the current folder")
    trust.add_argument("--revoke", action="store_true", help="take the trust back")
    show = command("show", "print a run with its trace, or export its report or answer", ("storage",))
    show.add_argument("run", metavar="RUN")
    for writer in (ask, report, resume, undo, edit, show):
        writer.add_argument(
            "-o", "--output", metavar="FILE", help="write the result as .md, .html, .pdf, .docx or .csv"
        )
    verify = command("verify", "check claims against their evidence", ("model", "checking"))
    verify.add_argument(
        "claims", metavar="CLAIMS.jsonl", help='a line {"claim": …, "evidence": …} for each, or - for standard input'
    )
    search = command("search", "search without a model", ("sources", "storage"))
    search.add_argument("query", nargs="+", type=well_formed, metavar="QUERY")
    read = command("read", "print pages or files as the agent reads them", ("sources", "storage"))
    read.add_argument("inputs", nargs="+", metavar="URL_OR_FILE")
    command(
        "doctor", "try the models, engines, browser and store that are set up", ("model", "sources", "judge", "storage")
    )
    command("serve", "serve the web page, and LangServe's routes under /research", (*RUN_GROUPS, "server"))
    command("mcp", "serve an MCP client on standard input and output", RUN_GROUPS)
    bench = command("bench", "measure what runs cost in tokens, time and memory", ("model", "sources"))
    bench.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    bench.add_argument("--data", type=Path, metavar="DIR", help="the folder of data sets; parts that lack theirs skip")
    _add_evaluation(
        command("eval", "score methods on a data set", (*RUN_GROUPS, "judge")).add_argument_group("evaluation")
    )
    train = command("train", "train a model to use its tools", (*RUN_GROUPS, "judge"))
    train.add_argument("config", type=Path, metavar="CONFIG", help="a TOML file, such as examples/train-tiny.toml")
    train.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="the training's folder (default: one in --home)"
    )
    train.add_argument("--machine-rank", type=int, metavar="N", help="lend this machine to a training on machine 0")
    return parser


def _add_evaluation(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("dataset", metavar="DATASET", help="a JSON, JSONL or CSV file; or gpqa, gaia, webwalkerqa, hle or glaive")
    add("--method", action="append", metavar="M", help=f"{', '.join(METHODS)} (repeatable; default: webthinker)")
    add("--judge", type=str.lower, choices=["exact", "model"], help="default: exact for answers, model for reports")
    add("--profile", type=str.lower, choices=["paper"], help="take the paper's settings, and say what still differs")
    add("--rows", metavar="ROWS", help="only these questions, counted from 1, such as 101-200 or 2,5,9")
    add("--limit", type=int, metavar="N", help="only the first so many")
    add("--repeats", type=int, default=1, metavar="N", help="ask each question so often, and average")
    add("--concurrency", type=int, metavar="N", help="questions at a time (default 8; 1 with the embedded model)")
    add("--reports", type=Path, metavar="DIR", help="also judge the reports in DIR/SYSTEM/ROW.md")
    add("--tape", type=Path, metavar="FILE", help="keep searches and pages there, and give the same again")
    add("--replay", action="store_true", help="use the tape alone, and never the web")
    add("-o", "--output", type=Path, metavar="DIR", help="the folder of results (default: one in --home)")


def _add_settings(parser: argparse.ArgumentParser, shown: tuple[str, ...]) -> None:
    """Every command takes every setting, so one set of flags can be passed to all. Help shows those that matter."""
    groups = {name: parser.add_argument_group(name) for name in ALL_GROUPS}
    for option in fields(Settings):
        about = option.metadata
        how: dict[str, Any] = {"metavar": "|".join(about["choices"]) or about["kind"]}
        if about["kind"] == "switch":
            how = {"action": argparse.BooleanOptionalAction}
        elif option.default == ():
            how["action"] = "append"
        text = argparse.SUPPRESS
        if about["group"] in shown:
            text = about["help"]
        groups[about["group"]].add_argument(flag(option.name), help=text, **how)


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    values = {option.name: getattr(arguments, option.name) for option in fields(Settings)}
    return {name: value for name, value in values.items() if value is not None}
