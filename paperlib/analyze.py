"""`paperlib analyze`: its options, and the steps from a log's path to the printed result."""

import argparse
import io
import sys
from pathlib import Path

READING = {
    "arm": ("COLUMN", "the arm pulled"),
    "reward": ("COLUMN", "its reward"),
    "propensity": ("COLUMN", "the pulled arm's probability, or 'none' to use no probabilities"),
    "prefix": ("TEXT", "what precedes the label in each arm's probability column (default: p_)"),
    "time": ("COLUMN", "the round or time, or 'none' to keep the order of the rows"),
    "date-format": ("FORMAT", "such as %%d/%%m/%%Y, if the dates are ambiguous"),
    "decimal": ("MARK", "'.' or ',', if numbers such as 1,234 are ambiguous"),
    "sheet": ("NAME", "the sheet of a workbook that has several logs"),
    "encoding": ("NAME", "such as cp1251, if not UTF-8, UTF-16 or Windows-1252"),
}
PLOT_SUFFIXES = (".png", ".pdf", ".svg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", help="a CSV, TSV or xlsx file with a row a round")
    parser.add_argument(
        "--method",
        type=str.lower,
        choices=["mean", "ipw", "hajek", "dr", "adr"],
        help="one estimator (default: the best that the log allows, beside simpler ones)",
    )
    parser.add_argument("--control", metavar="ARM", help="compare every other arm with this one")
    parser.add_argument("--level", type=float, default=0.95, help="of intervals (default: 0.95)")
    parser.add_argument("--format", choices=["table", "csv", "json"], default="table")
    parser.add_argument("--plot", type=_plot_path, metavar="FILE", help="save a forest plot")
    reading = parser.add_argument_group("reading the log (needed only where it is not obvious)")
    for name, (metavar, text) in READING.items():
        reading.add_argument(f"--{name}", metavar=metavar, help=text)


def _plot_path(text: str) -> Path:
    path = Path(text).expanduser()
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise argparse.ArgumentTypeError(f"{text!r} must end in one of {', '.join(PLOT_SUFFIXES)}")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {str(path.parent)!r}")
    return path


def run(args: argparse.Namespace) -> int:
    """Print the analysis and return 0, or say what is wrong and return 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected stream on Windows would take the locale's code page, and lose labels.
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        _analyze(args)
    except BrokenPipeError:  # piped into `head`
        sys.stdout = io.StringIO()
    except OSError as error:
        print(f"paperlib: {error.filename or args.log}: {error.strerror}", file=sys.stderr)
        return 1
    except ValueError as error:
        print(f"paperlib: {error}", file=sys.stderr)
        return 1
    return 0


def _analyze(args: argparse.Namespace) -> None:
    from paperlib import analysis, logs, printing

    log = logs.load(
        args.log,
        logs.Names(args.arm, args.reward, args.propensity, args.time, args.prefix),
        date_format=args.date_format,
        decimal=args.decimal,
        sheet=args.sheet,
        encoding=args.encoding,
    )
    result = analysis.analyse(log, args.method, args.control, args.level)
    if args.plot:
        from paperlib.plots import forest, style

        style.use_style()
        forest.forest_figure(result.estimates, result.contrasts, args.level).savefig(
            args.plot, dpi=200
        )
    print(f"Read {log.reading}.", file=sys.stderr)
    write = {"table": printing.as_table, "csv": printing.as_csv, "json": printing.as_json}
    print(write[args.format](result), end="", flush=True)
    if args.format == "csv":  # the other formats hold their warnings
        for message in result.warnings:
            print(f"Warning: {message}.", file=sys.stderr)
