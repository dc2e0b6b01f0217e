"""Prints result folders of `setmember bench` as Markdown tables, and draws the README's picture.

python benchmarks/figures/results_page.py results/* --picture docs/images/scaling.png
"""

import argparse
from pathlib import Path
from statistics import median

import matplotlib as mpl
from matplotlib.figure import Figure

from setmember.bench import read_results
from setmember.bench.reporting import analysis, charts
from setmember.bench.reporting.tables import ranking_table
from setmember.bench.reporting.text import duration
from setmember.model.text import printable


def markdown(lines):
    def row(cells):
        escaped = (printable(str(cell)).replace("|", r"\|").replace("<", "&lt;") for cell in cells)
        return f"| {' | '.join(escaped)} |"

    rule = "|---" + "|--:" * (len(lines[0]) - 1) + "|"
    return "\n".join([row(lines[0]), rule, *(row(line.values()) for line in lines)])


def outcome(rows):
    """The median time over seeds, or why there is none."""
    if unsolved := [row["status"] for row in rows if row["status"] != "solved"]:
        return unsolved[0]
    helped = any(row["finished_by_core"] for row in rows)
    return duration(analysis.over(rows, "seconds", median)) + " †" * helped


def sweep_table(sweep):
    sizes = sorted({row[sweep.size] for row in sweep.rows})
    times, errors, lines = sweep.curves("seconds"), sweep.curves("error"), []
    for backend, own in analysis.by_backend(sweep.rows).items():
        by_size = analysis.grouped(own, lambda row: row[sweep.size])
        line = {"backend": backend}
        line |= {f"{sweep.size} = {size:,}": outcome(by_size.get(size, [])) for size in sizes}
        for head, curves in (("time slope", times), ("error slope", errors)):
            slope = curves[backend].slope if backend in curves else None
            line[head] = "–" if slope is None else f"{slope:+.2f}"
        lines.append(line)
    return lines


def case_table(rows):
    backends = analysis.by_backend(rows)
    ordered = sorted(rows, key=lambda row: (row["family"], row["d"], row["n"]))
    return [
        {"case": case} | {b: outcome([row for row in own if row["backend"] == b]) for b in backends}
        for case, own in analysis.grouped(ordered, lambda row: row["case"]).items()
    ]


def section(machine, rows):
    last, sweeps = rows[-1], analysis.sweeps(rows)
    versions = sorted({f"{k} {v}" for row in rows for k, v in row["versions"].items() if v})
    yield f"## {last['suite']}"
    yield (
        f"{machine.partition(': ')[2]}; tolerance {last['tolerance']:g}; at most "
        f"{last['timeout']:g} s and {last['memory'] / 1e9:g} GB a solve. {', '.join(versions)}."
    )
    yield markdown(ranking_table(rows))
    if {row["case"] for sweep in sweeps for row in sweep.rows} == {row["case"] for row in rows}:
        for sweep in sweeps:
            yield f"### {sweep.title}\n\n{markdown(sweep_table(sweep))}"
    else:
        yield markdown(case_table(rows))
    if any(row["finished_by_core"] for row in rows):
        yield "† The solver stalled near the answer, and the core finished the solve."


def draw(rows, path):
    """Time and error against n, and time against d, each on the sweep with the most sizes."""
    sweeps = [s for own in analysis.by_machine(rows).values() for s in analysis.sweeps(own)]
    sweeps.sort(key=lambda sweep: len({row[sweep.size] for row in sweep.rows}))
    longest = {sweep.size: sweep for sweep in sweeps}
    wanted = (("n", "seconds"), ("n", "error"), ("d", "seconds"))
    panels = [(longest[size], field) for size, field in wanted if size in longest]
    if not panels:
        raise SystemExit("No family was solved at two sizes, so there is nothing to draw.")
    looks, legend = charts.styles(analysis.by_backend(rows)), {}
    with mpl.rc_context(charts.STYLE):
        figure = Figure(figsize=(3.7 * len(panels), 3.7), layout="constrained")
        for place, (sweep, field) in enumerate(panels, 1):
            axes = figure.add_subplot(1, len(panels), place, title=sweep.title)
            charts.draw_sweep(axes, sweep, field, looks)
            axes.legend([], []).remove()
            legend |= zip(sweep.curves(field), axes.lines, strict=True)
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=9)
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, dpi=130)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--picture", type=Path, help="the PNG file to write")
    arguments = parser.parse_args()
    runs = [read_results(folder) for folder in arguments.folders]
    for rows in runs:
        for machine, own in analysis.by_machine(rows).items():
            print(*section(machine, own), sep="\n\n", end="\n\n")
    if arguments.picture:
        draw([row for rows in runs for row in rows], arguments.picture)


if __name__ == "__main__":
    main()
