"""The `paperlib` command. Each subcommand imports what it needs, so that --help is instant."""

import argparse
import signal
import sys
from collections.abc import Sequence

from paperlib import analyze
from paperlib.runner.project import SCRATCH, RunError


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    try:
        return arguments.run(arguments)
    except RunError as error:
        print(f"paperlib: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\npaperlib: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="paperlib",
        description="A companion to 'Online Multi-Armed Bandits with Adaptive Inference'.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    reproduce = commands.add_parser(
        "reproduce",
        help="run the notebooks and save their figures",
        description="Run notebooks. In a checkout, a full-size run with the default parameters "
        f"refreshes figures/ and notebooks/; any other run goes to {SCRATCH}/.",
    )
    _add_notebook_arguments(reproduce)
    reproduce.add_argument("--quick", action="store_true", help="use small sizes, as a trial")
    reproduce.add_argument("--out", metavar="DIR", help="write the results here instead")
    reproduce.add_argument(
        "-p",
        dest="overrides",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter in the notebooks that have it; may be repeated",
    )
    reproduce.add_argument(
        "--new-defaults",
        action="store_true",
        help="accept edited parameters cells as the project's defaults",
    )
    reproduce.set_defaults(run=_reproduce)

    check = commands.add_parser(
        "check",
        help="regenerate the figures' numbers and compare them with figures/",
        description="Run notebooks at full size and compare their numbers with figures/*.csv: "
        "exactly on Linux with the pinned versions, elsewhere within Monte Carlo error.",
    )
    _add_notebook_arguments(check)
    check.set_defaults(run=_check)

    analysis = commands.add_parser(
        "analyze",
        help="estimate each arm's mean from the log of your own experiment",
        description="Estimate each arm's mean, with intervals, from an adaptive experiment's log.",
    )
    analyze.add_arguments(analysis)
    analysis.set_defaults(run=analyze.run)
    return parser


def _add_notebook_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "notebooks", nargs="*", metavar="NOTEBOOK", help="such as toy_domain (default: all)"
    )
    parser.add_argument("--jobs", type=_count, metavar="N", help="workers (default: every core)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="simulate on this Dask cluster")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def _reproduce(arguments: argparse.Namespace) -> int:
    from paperlib.runner.reproduce import reproduce

    target = reproduce(
        arguments.notebooks,
        out=arguments.out,
        overrides=dict(arguments.overrides) | ({"quick": True} if arguments.quick else {}),
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
        new_defaults=arguments.new_defaults,
    )
    print(f"The results are in {target}")
    return 0


def _check(arguments: argparse.Namespace) -> int:
    from paperlib.runner.check import check

    check(arguments.notebooks, arguments.jobs, arguments.scheduler)
    return 0
