"""The tables and the chart. Every figure is a cost: less is better."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import geometric_mean

OVTRIM, OPENVINO, ONNX_RUNTIME = "ovtrim", "OpenVINO", "ONNX Runtime"
I16, OPENVINO_DEFAULT = "ovtrim i16", "OpenVINO default"
COLOURS = {OVTRIM: "#1f6fd0", OPENVINO: "#e08a1e", ONNX_RUNTIME: "#8b929a"}

Figures = dict[str, float]
Results = dict[str, dict[str, Figures]]  # by case and runtime


@dataclass(frozen=True)
class Measure:
    title: str
    key: str
    in_units: Callable[[float], float]

    def shown(self, figures: Figures) -> str:
        value = self.in_units(figures[self.key])
        return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"

    def lead(self, runtimes: dict[str, Figures], ours: str = OVTRIM) -> float:
        return min(runtimes[peer][self.key] for peer in (OPENVINO, ONNX_RUNTIME)) / runtimes[ours][self.key]


def measures(threads: int) -> list[Measure]:
    return [
        Measure("Latency on 1 thread, ms", "latency1", lambda seconds: seconds * 1e3),
        Measure(f"Latency on {threads} threads, ms", "latency", lambda seconds: seconds * 1e3),
        Measure(f"Throughput of {threads} requests, items/s", "period", lambda seconds: 1 / seconds),
        Measure("Load and first result, ms", "cold", lambda seconds: seconds * 1e3),
        Measure("Peak memory, MB", "memory", float),
        Measure("Runtime size, KB", "size", lambda size: size / 1024),
    ]


def table(heading: list[str], rows: list[list[str]]) -> str:
    rule = ["---", *["---:"] * (len(heading) - 1)]
    return "\n" + "".join(f"| {' | '.join(row)} |\n" for row in [heading, rule, *rows])


def table_of(group: list[Measure], results: Results) -> str:
    rows = []
    for label, runtimes in results.items():
        rows.append([label])
        for measure in group:
            ours, *peers = (measure.shown(runtimes[name]) for name in COLOURS)
            rows[-1] += [" / ".join([f"**{ours}**", *peers]), f"{measure.lead(runtimes):.2f}x"]
    means = [f"**{geometric_mean(map(measure.lead, results.values())):.2f}x**" for measure in group]
    rows.append(["geometric mean", *[cell for mean in means for cell in ("", mean)]])
    return table(["Model and input", *[cell for measure in group for cell in (measure.title, "Lead")]], rows)


def table_of_i16(latency: Measure, results: Results) -> str:
    rows = [
        [
            label,
            *[latency.shown(runtimes[name]) for name in (I16, OPENVINO_DEFAULT)],
            f"{latency.lead(runtimes, I16):.2f}x",
            *[f"{runtimes[name]['error']:.1e}" for name in (I16, OPENVINO_DEFAULT)],
        ]
        for label, runtimes in results.items()
        if I16 in runtimes
    ]
    heading = [latency.title, I16, OPENVINO_DEFAULT, "Lead over f32 peers", "Error of i16", "Error of the default"]
    return table(heading, rows) if rows else ""


def tables(results: Results, threads: int) -> str:
    every = measures(threads)
    text = f"\nCells give {' / '.join(COLOURS)}. The lead is over the better peer.\n"
    text += table_of(every[:3], results) + table_of(every[3:], results)
    errors = {name: max(runtimes[name]["error"] for runtimes in results.values()) for name in (OVTRIM, ONNX_RUNTIME)}
    text += "\nLargest difference from OpenVINO, as a share of the largest output: "
    text += ", ".join(f"{name} {error:.1e}" for name, error in errors.items()) + ".\n"
    text += "The IR's weights are rounded to f16, and those of the ONNX file are not.\n"
    return text + table_of_i16(every[1], results) + table_of_i16(every[0], results)


def chart(results: Results, threads: int) -> str:
    """A panel for each measure. Each group of bars has its own scale, so the numbers stand beside them."""
    panels = measures(threads)[1:]
    left, top, panel_width, bar_width, bar_height, row_height = 200, 64, 210, 150, 11, 46
    width, height = left + panel_width * len(panels), top + row_height * len(results)
    parts = [f'<rect width="{width}" height="{height}" fill="white"/>']

    def write(x: float, y: float, words: str, style: str = "") -> None:
        parts.append(f'<text x="{x:.0f}" y="{y:.0f}" {style}>{words}</text>')

    def draw(x: float, y: float, length: float, runtime: str) -> None:
        parts.append(
            f'<rect x="{x}" y="{y}" width="{length:.1f}" height="{bar_height - 1}" fill="{COLOURS[runtime]}"/>'
        )

    for index, name in enumerate(COLOURS):
        draw(left + 110 * index, 13, 14, name)
        write(left + 110 * index + 19, 22, name)
    for row, label in enumerate(results):
        write(left - 12, top + row * row_height + 20, label, 'text-anchor="end"')
    for column, measure in enumerate(panels):
        x = left + column * panel_width
        write(x, top - 14, measure.title, 'font-weight="bold" font-size="11"')
        for row, runtimes in enumerate(results.values()):
            values = {name: measure.in_units(runtimes[name][measure.key]) for name in COLOURS}
            for index, (name, value) in enumerate(values.items()):
                y, length = (
                    top + row * row_height + index * bar_height,
                    max(bar_width * value / max(values.values()), 1),
                )
                draw(x, y, length, name)
                write(x + length + 4, y + 9, measure.shown(runtimes[name]), 'font-size="10"')
    style = 'font-family="sans-serif" font-size="12" fill="#24292f"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" {style}>', *parts, "</svg>\n"]
    )
