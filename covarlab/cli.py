"""The `covarlab` command."""

import argparse
import io
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import covarlab as cl
from covarlab.batch.jobs import TABLES
from covarlab.errors import check_choice
from covarlab.export.mutations import mutations_csv
from covarlab.homology.modes import MODES
from covarlab.io.files import check_writable, unzipped
from covarlab.lab import DEFAULT_FOLDER, open_app, open_lab
from covarlab.methods import METHODS
from covarlab.methods.presets import PRESETS
from covarlab.methods.scoring import TIME_LIMIT
from covarlab.msa.query import is_file
from covarlab.msa.search import EVALUE, ITERATIONS, MAX_HITS
from covarlab.msa.writing import WRITERS
from covarlab.result.storage import check_target

_REFERENCE_HELP = "a row's name or its index from 0; or a sequence that is not among the rows, or its file"


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Bad input gives one message and the status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as on stderr: not every encoding has every letter
    args, others = _parser().parse_known_args(argv)
    args.others = others
    if "passes_on" not in args:
        _parser().parse_args(argv)  # to refuse unknown options
    try:
        args.command(args)
    except (ValueError, OSError, cl.ConvergenceError) as error:
        print(f"covarlab: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="covarlab", description="Covariation in protein alignments.")
    parser.add_argument("--version", action="version", version=cl.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    search = commands.add_parser("search", help="find a sequence's homologs, and write their alignment")
    search.set_defaults(command=_search)
    search.add_argument("query", help="a file with one protein, or the sequence itself")
    search.add_argument(
        "database", help="a FASTA file, plain or gzipped; or colabfold, which sends the sequence to a third party"
    )
    search.add_argument("-o", "--output", required=True, metavar="FILE", help="such as family.a3m, or .sto or .fasta")
    search.add_argument("--iterations", type=int, default=ITERATIONS, help="the most rounds; by default, %(default)s")
    search.add_argument("--evalue", type=float, default=EVALUE, help="of a hit, at most; by default, %(default)s")
    search.add_argument("--max-hits", type=int, default=MAX_HITS, help="the most to keep; by default, %(default)s")

    run = commands.add_parser("run", help="score an alignment, and save the result")
    run.set_defaults(command=_run)
    run.add_argument("alignment", help="or a folder of alignments, or a .csv or .tsv table of jobs")
    run.add_argument("structure", nargs="?")
    run.add_argument("-o", "--output", required=True, metavar="FILE", help="the result, a .nc file; for many, a folder")
    run.add_argument("--scheduler", metavar="ADDRESS", help="run many families on this Dask cluster")
    run.add_argument("-m", "--methods", nargs="+", action="extend", metavar="NAME", help=", ".join(METHODS))
    run.add_argument("--reference", help=_REFERENCE_HELP)
    run.add_argument("--chain", nargs="+", help="the structure's chain, or one for each paired chain")
    run.add_argument("--positions", nargs=2, type=int, metavar=("FIRST", "LAST"))
    run.add_argument("--preset", choices=PRESETS, default="default")
    run.add_argument("--lengths", nargs="+", type=int, help="the chains' lengths, in a paired alignment")
    run.add_argument("--assembly", help="the biological assembly; by default, the first")
    for name in vars(cl.Filters()):
        run.add_argument(f"--{name.replace('_', '-')}", type=float, metavar="SHARE", help="a filter, from 0 to 1")
    run.add_argument("--time-limit", type=float, default=TIME_LIMIT, metavar="SECONDS")

    export = commands.add_parser("export", help="write a saved result's top pairs for another program, or as a figure")
    export.set_defaults(command=_export)
    export.add_argument("result")
    export.add_argument("-o", "--output", required=True, help=".csv, .rr, .dbn, .pml, .cxc, .svg, .pdf, .png or .html")
    export.add_argument("-m", "--methods", nargs="+", metavar="NAME")
    export.add_argument("-n", type=int, help="pairs of each method; by default, L/2")
    export.add_argument("--min-separation", type=int, help="by default, 6, or 4 for nucleotides")
    export.add_argument(
        "--between-chains", action="store_true", default=None, help="only the pairs between paired chains"
    )
    export.add_argument("--plot", help="which figure, such as network or history; by default, contact_map")
    export.add_argument("--pair", nargs=2, metavar="RESIDUE", help="pick this pair, such as C136 C201")
    for option, meaning in (("width-mm", "width"), ("height-mm", "height"), ("font-size", "text, in points")):
        export.add_argument(f"--{option}", type=float, metavar="SIZE", help=f"of a figure's {meaning}")

    cite = commands.add_parser("cite", help="print a saved result's paragraph of methods, and its references as BibTeX")
    cite.set_defaults(command=_cite)
    cite.add_argument("result")
    cite.add_argument("-n", type=int, help="how many pairs of each method you report")
    cite.add_argument("--min-separation", type=int, help="as you gave it to export")

    mutations = commands.add_parser("mutations", help="predict which substitutions are tolerated")
    mutations.set_defaults(command=_mutations)
    mutations.add_argument("input", help="an alignment, or a saved result (.nc)")
    mutations.add_argument("structure", nargs="?")
    mutations.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="every substitution, as .csv or .nc; or the heat map, as .svg, .pdf or .png",
    )
    mutations.add_argument("--predictor", help="the heat map's; by default, function")
    mutations.add_argument("--reference", help=_REFERENCE_HELP)
    mutations.add_argument("--chain", nargs="+", help="the structure's chain")
    mutations.add_argument("--variants", nargs="+", metavar="VARIANT", help="print these, such as M180T or E102K,G236S")
    mutations.add_argument("--scan", metavar="TABLE", help="print how well each predictor ranks these measurements")
    mutations.add_argument("--column", help="the scan's measurements")
    mutations.add_argument("--offset", type=int, help="what to add to the scan's numbers")

    align = commands.add_parser("align", help="align two families, and print the alignment")
    align.set_defaults(command=_align)
    align.add_argument("query")
    align.add_argument("template")
    align.add_argument("-o", "--output", metavar="FILE", help="also write it: .fasta, .pir or .nc")
    align.add_argument("--mode", choices=MODES, help="one of the paper's; by default, the fitted aligner")
    align.add_argument("--preset", choices=PRESETS, default="default")
    align.add_argument("--psipred", nargs=2, default=[None] * 2, metavar=("QUERY", "TEMPLATE"))
    align.add_argument(
        "--structures",
        nargs=2,
        metavar=("QUERY", "TEMPLATE"),
        help="report the MaxSub, and name the template's file in a .pir",
    )
    align.add_argument("--model", nargs=2, metavar=("TEMPLATE_STRUCTURE", "FILE"), help="write the C-alpha model")

    lab = commands.add_parser("lab", help="copy the notebooks to a folder, and open JupyterLab there")
    lab.set_defaults(command=lambda args: open_lab(args.others, args.teacher))
    lab.add_argument("--teacher", action="store_true", help="also copy the workshop's solutions")
    app = commands.add_parser("app", help="open the upload-and-explore page, with no code to see")
    app.set_defaults(command=lambda args: open_app(args.others))
    for server in (lab, app):
        server.set_defaults(passes_on=True)
        server.usage = "%(prog)s [FOLDER] [OPTION ...]"
        server.epilog = f"The folder is {DEFAULT_FOLDER} by default. Other options, as --port 8890, go to the server."
    return parser


def _output(path: str, *inputs: str | None) -> Path:
    """The output's path, checked before any work is done."""
    target = check_writable(path)
    if target.exists() and any(target.samefile(Path(name).expanduser()) for name in inputs if name and is_file(name)):
        raise cl.InputError(f"{path} is an input, and would be overwritten. Choose another output.")
    return target


def _search(args: argparse.Namespace) -> None:
    output = _output(args.output, args.query, args.database)
    check_choice("file type", unzipped(output).suffix.lower(), WRITERS)
    found = cl.search(args.query, args.database, iterations=args.iterations, evalue=args.evalue, max_hits=args.max_hits)
    found.write(output)
    print(f"Found {found.origin['hits']:,} homologs of {found.source}, and wrote {len(found):,} rows to {args.output}")


def _run(args: argparse.Namespace) -> None:
    names = ("reference", "chain", "positions", "preset", "lengths", "assembly", "time_limit")
    options = {name: getattr(args, name) for name in names}
    options["methods"] = args.methods and ",".join(args.methods).split(",")
    options["filters"] = {name: getattr(args, name) for name in vars(cl.Filters()) if getattr(args, name) is not None}
    if Path(args.alignment).is_dir() or Path(args.alignment).suffix.lower() in TABLES:
        _run_many(args, options)
        return
    output = _output(args.output, args.alignment, args.structure, args.reference)
    check_target(output)
    result = cl.analyze(args.alignment, args.structure, **options)
    cl.save(result, output)
    print(f"{cl.summary(result)}\nSaved {', '.join(result.algorithm.values)} to {args.output}")


def _run_many(args: argparse.Namespace, options: dict[str, Any]) -> None:
    if args.structure:
        raise cl.InputError("For many families, name each structure in the table, or like its alignment in the folder.")
    with ExitStack() as stack:
        if args.scheduler:
            if not find_spec("distributed"):
                raise cl.InputError('--scheduler needs Dask. In your clone of covarlab, run: pip install ".[dask]"')
            from distributed import Client

            options["executor"] = stack.enter_context(Client(args.scheduler)).get_executor(pure=False)
        report = cl.analyze_many(args.alignment, output=args.output, **options)
    print(", ".join(f"{count} {status}" for status, count in report.status.value_counts().items()), "in", args.output)
    if "verdict" in report:
        for name, verdict in report["verdict"].dropna().items():
            print(f"  {name}: {verdict.partition('. ')[0]}")
    if failures := "".join(f"\n  {name}: {error}" for name, error in report.error.items() if error):
        raise cl.InputError(f"These jobs failed:{failures}")


def _export(args: argparse.Namespace) -> None:
    from covarlab.widgets import export

    names = ("methods", "n", "min_separation", "between_chains", "pair", "plot", "width_mm", "height_mm", "font_size")
    given = {name: value for name in names if (value := getattr(args, name)) is not None}
    print("Wrote", *export(cl.load(args.result), _output(args.output, args.result), **given))


def _cite(args: argparse.Namespace) -> None:
    result = cl.load(args.result)
    print(
        cl.methods_text(result, n=args.n, min_separation=args.min_separation), cl.citations(result), sep="\n\n", end=""
    )


def _mutations(args: argparse.Namespace) -> None:
    """With nothing else asked for, print the whole table."""
    output = args.output and _output(args.output, args.input, args.structure, args.scan, args.reference)
    if output:
        check_choice("file type", output.suffix.lower(), (".csv", ".nc", ".svg", ".pdf", ".png"))
    if Path(args.input).suffix.lower() != ".nc":
        result = cl.analyze(args.input, args.structure, methods="gremlin", reference=args.reference, chain=args.chain)
    elif args.reference:
        raise cl.InputError("A saved result has its reference already. Give the alignment to choose another.")
    else:
        result = cl.load(args.input)
        result = cl.with_structure(result, args.structure, chain=args.chain) if args.structure else result
    print(cl.summary(result), file=sys.stderr)
    effects = cl.mutations(result)
    if args.variants:
        print(cl.score_variants(result, args.variants).round(3).to_string())
    if args.scan:
        compared = cl.compare_scan(effects, args.scan, column=args.column, offset=args.offset)
        offset = compared.attrs["offset"]
        numbering = "as in the structure" if offset is None else f"with the offset {offset}"
        print(f"{compared.round(3).to_string()}\nThe scan is numbered {numbering}")
    if output:
        _write_effects(effects, output, args.predictor)
        print("Wrote", args.output)
    elif not (args.variants or args.scan):
        print(mutations_csv(effects), end="")


def _write_effects(effects: Any, path: Path, predictor: str | None) -> None:
    if path.suffix.lower() == ".csv":
        cl.write_mutations(effects, path)
    elif path.suffix.lower() == ".nc":
        cl.save(effects, path)
    else:
        from covarlab.widgets import plots, save_figure

        save_figure(plots.plot_mutations(effects, predictor), path)


def _align(args: argparse.Namespace) -> None:
    inputs = [args.query, args.template, *args.psipred, *(args.structures or []), args.model and args.model[0]]
    output, model = (path and _output(path, *inputs) for path in (args.output, args.model and args.model[1]))
    if output and output.suffix == ".nc":
        check_target(output)
    families = map(cl.read_family, (args.query, args.template), args.psipred)
    pair = cl.align(*families, mode=args.mode, preset=args.preset)
    print(cl.format_pair(pair))
    if output and output.suffix == ".nc":
        cl.save(pair, output)
    elif output:
        template_structure = args.structures[1] if args.structures else args.model and args.model[0]
        cl.write_pair(pair, output, template_structure)
    if model:
        cl.write_model(pair, args.model[0], model)
    if args.structures:
        print(f"MaxSub {cl.maxsub(pair, *args.structures):.4f}")
