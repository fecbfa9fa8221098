"""`paperlib analyze`: its options, and the way from a file to printed results."""

import argparse
import sys
from pathlib import Path

from paperlib.estimators import ESTIMATORS, MATCHED

READING = {
    "arm": ("COLUMN", "the arm pulled"),
    "reward": ("COLUMN", "its reward"),
    "propensity": ("COLUMN", "the pulled arm's probability, or 'none' to use no probabilities"),
    "prefix": ("TEXT", "what precedes the label in each arm's probability column (default: p_)"),
    "time": ("COLUMN", "the round or time, or 'none' to keep the order of the rows"),
    "date-format": ("FORMAT", "such as %%d/%%m/%%Y, if the dates are ambiguous"),
    "decimal": ("MARK", "'.' or ',', if numbers such as 1,234 are ambiguous"),
    "sheet": ("NAME", "the sheet of a workbook that has several logs"),
    "encoding": ("NAME", "such as cp1251 or shift_jis, for text that is not Unicode"),
}
PLOT_SUFFIXES = (".png", ".pdf", ".svg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", help="a CSV, TSV or xlsx file with a row a round")
    parser.add_argument(
        "--method",
        type=str.lower,
        choices=[*ESTIMATORS, MATCHED, "all"],
        help="the textbook numbers of one method, or of all (default: the best that the log "
        "allows, with no interval that cannot be trusted); matched is ours, and needs --control",
    )
    parser.add_argument("--control", metavar="ARM", help="compare every other arm with this one")
    parser.add_argument(
        "--planned-rounds",
        type=int,
        metavar="N",
        help="the rounds planned beforehand; contrasts then hold however often you look",
    )
    parser.add_argument("--level", type=float, default=0.95, help="of intervals (default: 0.95)")
    parser.add_argument("--format", choices=["table", "csv", "json"], default="table")
    parser.add_argument("--plot", type=_plot_path, metavar="FILE", help="save a forest plot")
    reading = parser.add_argument_group("reading the log (needed only where it is not obvious)")
    for name, (metavar, text) in READING.items():
        reading.add_argument(f"--{name}", metavar=metavar, help=text)
    reading.add_argument(
        "--rows-are-rounds", action="store_true", help="though they look like counts or totals"
    )


def _plot_path(text: str) -> Path:
    path = Path(text).expanduser()
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise argparse.ArgumentTypeError(f"{text!r} must end in one of {', '.join(PLOT_SUFFIXES)}")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {str(path.parent)!r}")
    if path.is_dir() or (path.exists() and not _is_a_plot(path.read_bytes())):
        raise argparse.ArgumentTypeError(f"{text!r} is not an earlier plot; give a new name")
    return path


def _is_a_plot(content: bytes) -> bool:
    """Whether replacing a file loses nothing: it is empty, or an image from matplotlib."""
    is_image = content.startswith((b"\x89PNG", b"%PDF", b"<?xml"))
    return not content or (is_image and b"matplotlib.org" in content)


def run(args: argparse.Namespace) -> None:
    from paperlib import logs
    from paperlib.logs.analysis import printing, whole

    log = logs.load(
        args.log,
        logs.Names(args.arm, args.reward, args.propensity, args.time, args.prefix),
        date_format=args.date_format,
        decimal=args.decimal,
        sheet=args.sheet,
        encoding=args.encoding,
        rows_are_rounds=args.rows_are_rounds,
    )
    print(f"Read {log.reading}.", file=sys.stderr)
    result = whole.analyze(log, args.method, args.control, args.level, args.planned_rounds)
    write = {"table": printing.as_table, "csv": printing.as_csv, "json": printing.as_json}
    print(write[args.format](result), end="", flush=True)
    if args.format == "csv":  # the other formats hold their warnings
        for message in result.warnings:
            print(f"Warning: {message}.", file=sys.stderr)
    if args.plot:
        from paperlib.plots import forest

        forest.save(args.plot, result.estimates, result.contrasts, args.level)
