"""`ovtrim benchmark` against the formats of benchmark_app."""

import csv
import json
import re
import struct

import app_models
import numpy as np
import openvino as ov
import openvino.opset13 as op
import pytest
from differential import ovtrim, save

ROW = re.compile(
    r"^(.{20}) (\w+) +layerType: (\S+) +execType: (\S+) +realTime \(ms\): (\S+)"
    r" +cpuTime \(ms\): (\S+) +proportion: (\S+)%",
    re.MULTILINE,
)


@pytest.fixture
def benchmark(tmp_path):
    def run(model, *flags, status=0):
        done = ovtrim("benchmark", "-m", save(model, tmp_path / "model.xml"), *flags, cwd=tmp_path, status=status)
        return done.stdout + done.stderr

    return run


def figure(printed, label):
    return float(re.search(rf"\[ INFO \] +{label}: +([\d.]+)", printed)[1])


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.reader(file, delimiter=";"))


def test_summary_and_statistics_file(benchmark, tmp_path):
    flags = ["-niter", 7, "-nstreams=GPU:8,CPU:3", "-b", 4, "-d=CPU", "-latency_percentile", 100]
    flags += ["-ip", "u8", "-mean_values", "image[1,2,3]", "-scale_values", "[2,2,2]"]
    printed = benchmark(app_models.classifier(), *flags, "-report_type", "no_counters", "-report_folder", "new/folder")
    assert re.findall(r"\[Step (\d+)/11\]", printed) == [str(step) for step in range(1, 12)]
    assert figure(printed, "Count") == 9
    assert figure(printed, "Min") <= figure(printed, "Average") <= figure(printed, "100 percentile")
    assert [path.name for path in (tmp_path / "new/folder").iterdir()] == ["benchmark_report.csv"]

    rows = rows_of(tmp_path / "new/folder/benchmark_report.csv")
    assert all(row[-1] == "" for row in rows if row)
    assert [row[0] for row in rows if len(row) == 2] == [
        "Command line parameters",
        "Configuration setup",
        "Execution results",
    ]
    values = {row[0]: row[1] for row in rows if len(row) == 3}
    expected = {
        "niter": "7",
        "report_type": "no_counters",
        "topology": "classifier",
        "batch size": "4",
        "precision": "u8",
    }
    assert values.items() >= expected.items() and float(values["reshape model time (ms)"]) > 0
    assert float(values["throughput"]) == pytest.approx(9 * 4 * 1000 / float(values["total execution time (ms)"]), 1e-3)


def test_both_limits_must_be_reached(benchmark):
    printed = benchmark(app_models.classifier(), "-niter", 2, "-t", 1, "-hint", "latency", "-nthreads", 1)
    assert figure(printed, "Duration") >= 1000 and figure(printed, "Count") > 2
    assert "Count" not in benchmark(app_models.classifier(), "-niter", 0)


def test_layer_table(benchmark):
    rows = ROW.findall(benchmark(app_models.classifier(), "-niter", 20, "-api", "sync", "-pc"))
    status = {row[0].strip(): row[1] for row in rows}
    assert status["conv"] == "EXECUTED" and status["scale"] == "OPTIMIZED_OUT"
    times = [float(row[4]) for row in rows]
    assert times == sorted(times, reverse=True)
    assert sum(float(row[6]) for row in rows if row[6] != "N/A") == pytest.approx(100, abs=0.1)


@pytest.mark.parametrize(("order", "shrink"), [("sort", "NOT_RUN"), ("no_sort", "NOT_RUN"), ("simple_sort", None)])
def test_a_branch_not_taken(benchmark, tmp_path, order, shrink):
    np.save(tmp_path / "flag.npy", [True])
    printed = benchmark(app_models.branches(), "-niter", 3, "-nireq", 1, "-i", "flag:flag.npy", "-pcsort", order)
    status = {row[0].strip(): row[1] for row in ROW.findall(printed)}
    assert (status["grow"], status.get("shrink")) == ("EXECUTED", shrink)


def test_counter_files_keep_names_as_text(benchmark, tmp_path):
    name = '=cmd|"a";b'
    benchmark(app_models.classifier(name), "-niter", 4, "-nireq", 2, "-report_type", "detailed_counters")
    rows = rows_of(tmp_path / "benchmark_detailed_counters_report.csv")
    assert rows.count(["layerName", "execStatus", "layerType", "execType", "realTime (ms)", "cpuTime (ms)", ""]) == 2
    assert [row[1:3] for row in rows if row[:1] == [f"'{name}"]] == [["EXECUTED", "Convolution"]] * 2

    benchmark(app_models.classifier(), "-niter", 4, "-report_type", "sort_detailed_counters")
    rows = rows_of(tmp_path / "benchmark_sort_detailed_counters_report.csv")
    assert (rows[0][6], rows[-2][0], rows[-2][6]) == (" %", "Total", "100.000")


def test_json_reports_and_trace(benchmark, tmp_path):
    flags = ["-report_type", "average_counters", "-json_stats", "-trace", "trace.json", "-exec_graph_path", "exec.xml"]
    benchmark(app_models.classifier(), "-niter", 6, "-nireq", 2, *flags)
    report = json.loads((tmp_path / "benchmark_report.json").read_text())
    assert report["cmd_options"]["niter"] == "6" and report["execution_results"]["iterations_num"] == 6
    table = json.loads((tmp_path / "benchmark_average_counters_report.json").read_text())["avg_performance"]
    assert table["total_real_time"] == pytest.approx(sum(node["real_time"] for node in table["nodes"]))
    conv = next(node for node in table["nodes"] if node["name"] == "conv")
    assert conv["gflops"] * conv["real_time"] * 1e6 == pytest.approx(2 * 16 * 32 * 32 * 27, rel=0.2)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {event["tid"] for event in events if event["name"] == "conv" and event["dur"] > 0} == {1, 2}
    assert ov.Core().read_model(tmp_path / "exec.xml").output().any_name == "scores"


def test_a_kernel_of_two_convolutions_is_credited_with_both(benchmark, tmp_path):
    y = x = op.parameter([1, 32, 80, 80])
    for name in ("first", "second"):
        y = op.tanh(op.convolution(y, np.ones((32, 32, 1, 1), np.float32), [1, 1], [0, 0], [0, 0], [1, 1], name=name))
    benchmark(ov.Model([y], [x]), "-niter", 2, "-nireq", 1, "-report_type", "average_counters", "-json_stats")
    table = json.loads((tmp_path / "benchmark_average_counters_report.json").read_text())["avg_performance"]
    work = {node["name"]: node["gflops"] * node["real_time"] * 1e6 for node in table["nodes"]}
    assert (work["first"], work["second"]) == (pytest.approx(2 * 2 * 32 * 32 * 80 * 80, rel=0.2), 0)


def test_data_shapes_are_cycled(benchmark, tmp_path):
    shapes = ["-data_shape", "x[1,4,24][3,9,24],mask[1,4][3,9]", "-layout", "x[N??]"]
    benchmark(app_models.sequence(), "-niter", 4, "-nireq", 2, *shapes, "-pcseq", "-report_type", "no_counters")
    rows = rows_of(tmp_path / "benchmark_report.csv")
    groups = rows[rows.index(["Group Latencies", ""]) + 2 : -1]
    assert [row[0] for row in groups] == ["x: [1,4,24] mask: [1,4]", "x: [3,9,24] mask: [3,9]"]
    values = {row[0]: row[1] for row in rows if len(row) == 3}
    assert float(values["throughput"]) == pytest.approx(8 * 1000 / float(values["total execution time (ms)"]), 1e-2)


@pytest.mark.parametrize("file", ["image.bmp", "image.bin"])
def test_input_files_reach_the_model(benchmark, tmp_path, file):
    """The model fails unless the image is the expected one: its sum of errors is an index into one element."""
    pixels = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
    planes = pixels.transpose(2, 0, 1).astype(np.float32)
    planes.tofile(tmp_path / "image.bin")
    rows = b"".join(row.tobytes() + bytes(3) for row in pixels[::-1])
    (tmp_path / "image.bmp").write_bytes(struct.pack("<2sI4xIIiiHH24x", b"BM", 78, 54, 40, 3, 2, 1, 24) + rows)
    image = op.parameter([2, 3, 2, 3])
    error = op.convert(op.reduce_sum(op.abs(op.subtract(image, planes)), [0, 1, 2, 3]), np.int64)
    model = ov.Model([op.reshape(op.range(0, op.add(error, 1), 1, "i64"), [1], False)], [image])
    benchmark(model, "-niter", 1, "-i", file)
    benchmark(model, "-niter", 1, "-i", "random", status=1)


def test_a_failed_run_still_writes_its_report(benchmark, tmp_path):
    benchmark(app_models.classifier(), "-data_shape", "[1,3,8,8]", "-report_type", "no_counters", status=1)
    error = next(row[1] for row in rows_of(tmp_path / "benchmark_report.csv") if row[:1] == ["error"])
    assert "[1,3,8,8]" in error and "-shape" in error
