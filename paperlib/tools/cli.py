"""The `paperlib` command. Each subcommand imports what it needs, so that --help is instant."""

import argparse
import gc
import io
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version

from paperlib.tools import analyze

NOTEBOOKS = (
    "The paper's figures are figure3 (toy_domain) and figure4 (sensitivity), both in its "
    "supplement. semisynthetic and synthetic reconstruct the experiments of its main text. The "
    "other notebooks are its proofs, lessons and our own additions."
)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    gc.set_threshold(100_000)  # at Python's usual pace, collecting takes a fifth of the imports
    # jsonschema would spend 1.5 s on this optional parser of IRIs, which no notebook needs.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected stream on Windows would take the locale's code page, and lose labels.
        sys.stdout.reconfigure(encoding="utf-8")
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # piped into `head`
        sys.stdout = io.StringIO()
    except OSError as error:
        print(
            f"paperlib: {error.filename or 'cannot write the output'}: {error.strerror}",
            file=sys.stderr,
        )
        sys.stdout = sys.stdout if error.filename else io.StringIO()  # or it fails again at exit
        return 1
    except ValueError as error:
        print(f"paperlib: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\npaperlib: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    finally:
        signal.signal(signal.SIGTERM, handler)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="paperlib",
        description="A companion to 'Online Multi-Armed Bandits with Adaptive Inference'.",
    )
    parser.add_argument("--version", action="version", version=f"paperlib {version('paperlib')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    reproduce = commands.add_parser(
        "reproduce",
        help="run the notebooks and save their figures",
        description="Run notebooks. In a checkout, a full-size run with the default parameters "
        "refreshes figures/ and notebooks/; any other run goes to paperlib-output/.",
        epilog=NOTEBOOKS,
    )
    _add_notebook_arguments(
        reproduce,
    )
    reproduce.add_argument("--quick", action="store_true", help="use small sizes, as a trial")
    reproduce.add_argument("--out", metavar="DIR", help="write the results here instead")
    reproduce.add_argument(
        "-p",
        dest="overrides",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter in the notebooks that have it; may be repeated for others",
    )
    reproduce.add_argument(
        "-f",
        dest="settings_file",
        metavar="FILE",
        help="a YAML file of parameters, with a section for each notebook to run; -p wins over it",
    )
    reproduce.add_argument(
        "--new-defaults",
        action="store_true",
        help="accept edited parameters cells as the project's defaults",
    )
    reproduce.add_argument("--fresh", action="store_true", help="reuse no earlier simulation")
    reproduce.add_argument(
        "--paper", action="store_true", help="write PDFs and LaTeX to paperlib-paper/"
    )
    reproduce.add_argument("--style", metavar="FILE", help="a matplotlib style file of your own")
    reproduce.set_defaults(run=_reproduce)

    check = commands.add_parser(
        "check",
        help="regenerate the figures' numbers and compare them with the stored ones",
        description="Run notebooks again and compare their numbers with the stored CSVs: exactly "
        "on x86-64 Linux with the same versions, elsewhere within Monte Carlo error.",
    )
    _add_notebook_arguments(check)
    check.add_argument(
        "--against",
        metavar="DIR",
        help="a results folder, whose runs are repeated with their parameters (default: figures/)",
    )
    check.add_argument("--out", metavar="DIR", help="keep the fresh results here, pass or fail")
    check.set_defaults(run=_check)

    book = commands.add_parser(
        "book",
        help="build the book, the slides and the students' notebooks",
        description="Build web pages that need no network, from the notebooks' stored outputs.",
    )
    book.add_argument("--out", metavar="DIR", help="where to write (default: paperlib-book)")
    book.add_argument(
        "--results", metavar="DIR", help="make the book of a results folder, in it or in --out"
    )
    book.add_argument(
        "--repository",
        metavar="ADDRESS",
        help="on GitHub, for Binder links (default: git's origin)",
    )
    book.set_defaults(run=_book)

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
        "notebooks",
        nargs="*",
        metavar="NOTEBOOK",
        help="a name such as figure3, toy_domain or 01, or the path of your own (default: all)",
    )
    parser.add_argument("--jobs", type=_count, metavar="N", help="workers (default: every core)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="simulate on this Dask cluster")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def _reproduce(arguments: argparse.Namespace) -> None:
    from paperlib.notebook.job import Options
    from paperlib.tools.reproduce import reproduce

    overrides: dict[str, str] = {}
    for name, value in arguments.overrides:
        if overrides.setdefault(name, value) != value:
            raise ValueError(
                f"-p {name} is given as both {overrides[name]!r} and {value!r}; give it once, and "
                "a list with commas between its items"
            )
    target = reproduce(
        arguments.notebooks,
        out=arguments.out,
        overrides=overrides | ({"quick": True} if arguments.quick else {}),
        settings_file=arguments.settings_file,
        options=Options(*(getattr(arguments, name) for name in Options._fields)),
        new_defaults=arguments.new_defaults,
    )
    print(f"The results are in {target}")


def _book(arguments: argparse.Namespace) -> None:
    from paperlib.tools.book import build

    if arguments.results:
        front_page = build.book_of_results(arguments.results, arguments.repository, arguments.out)
    else:
        front_page = build.book(arguments.out, arguments.repository)
    print(f"Open {front_page}")


def _check(arguments: argparse.Namespace) -> None:
    from paperlib.tools.check import check

    check(
        arguments.notebooks, arguments.jobs, arguments.scheduler, arguments.out, arguments.against
    )
