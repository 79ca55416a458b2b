"""The files of rocprofv3, rocpd and rocprof. Most hold one run, on two GPUs, in each format."""

import csv
import gzip
import json

import pytest
from traces import LATE, database, rows, table, timeline, totals, write

# Node 0 is the CPU; nodes 2 and 3 are GPUs 0 and 1.
KERNELS = [(2, 1, LATE, LATE + 100), (2, 2, LATE + 50, LATE + 201), (3, 3, LATE, LATE + 70)]
COPIES = [
    ("MEMORY_COPY_HOST_TO_DEVICE", 0, 3, 4, LATE + 60, LATE + 100),
    ("MEMORY_COPY_DEVICE_TO_HOST", 2, 0, 5, LATE + 190, LATE + 300),
]
TOTALS = (5, 300 + 100, 300)
ROWS = {
    "GPU0": {"scale(float*, int)": (2, 201)},
    "GPU1": {"scale(float*, int)": (1, 70)},
    "DATA": {COPIES[0][0]: (1, 40), COPIES[1][0]: (1, 110)},
}
TIMES = ["Start_Timestamp", "End_Timestamp"]
KERNEL_HEADER = ["Agent_Id", "Correlation_Id", *TIMES, "Kernel_Name"]
KERNEL_ROWS = [(*row, "scale(float*, int)") for row in KERNELS]


def check_run(causeway, path):
    result = timeline(causeway, path, "--no_gaps")
    assert (totals(result), rows(result), result["problems"]) == (TOTALS, ROWS, [])
    causeway.recording = path
    report = causeway.report()
    assert [process["pid"] for process in report["processes"]] == [42]
    assert [device["name"] for device in report["gpu"]["devices"]] == ["MI300X"] * 2
    assert report.spans["hipLaunchKernel"]["category"] == "gpu-api"
    assert (report.spans["step"]["category"], report.spans["step"]["self_ns"]) == ("region", 80)
    return result


def write_csv_run(causeway, agent):
    call_header = ["Domain", "Function", "Process_Id", "Thread_Id", "Correlation_Id", *TIMES]
    tables = {
        "kernel_trace": (KERNEL_HEADER, [(agent(node), *rest) for node, *rest in KERNEL_ROWS]),
        "memory_copy_trace": (
            ["Direction", "Source_Agent_Id", "Destination_Agent_Id", "Correlation_Id", *TIMES],
            [(name, agent(source), agent(target), *rest) for name, source, target, *rest in COPIES],
        ),
        "hip_api_trace": (
            call_header,
            [("HIP_RUNTIME_API", "hipLaunchKernel", 42, 43, 1, LATE - 50, LATE - 30)],
        ),
        "marker_api_trace": (
            call_header,
            [("MARKER_CORE_RANGE_API", "step", 42, 43, 9, LATE - 100, LATE)],
        ),
        "agent_info": (
            ["Node_Id", "Logical_Node_Id", "Agent_Type", "Hive_Id", "Product_Name"],
            [
                (0, 0, "CPU", 0, "EPYC"),
                (2, 1, "GPU", 2**64 - 1, "MI300X"),
                (3, 2, "GPU", 0, "MI300X"),
            ],
        ),
    }
    for name, content in tables.items():
        write(causeway, f"out/host/42_{name}.csv", table(*content))


@pytest.mark.parametrize(
    "names", [[0, 0, 2, 3], ["Agent 0", 0, "Agent 1", "Agent 2"], ["CPU 0", 0, "GPU 0", "GPU 1"]]
)
def test_a_folder_of_csv(causeway, names):
    write_csv_run(causeway, names.__getitem__)
    check_run(causeway, "out")


def json_run():
    def record(kind, operation, correlation, start, end, **more):
        ids = {"thread_id": 43, "correlation_id": {"internal": correlation, "external": 0}}
        times = {"start_timestamp": start, "end_timestamp": end}
        return {"kind": kind, "operation": operation, **ids, **times, **more}

    def handle(node):
        return {"handle": 900 - node}

    operations = [[], ["", "", *(copy[0] for copy in COPIES)], ["hipLaunchKernel"], ["roctxMarkA"]]
    dispatches = [
        record(0, 0, *rest, dispatch_info={"agent_id": handle(node), "kernel_id": 8})
        for node, *rest in KERNELS
    ]
    copies = [
        record(1, 2 + n, *rest, src_agent_id=handle(source), dst_agent_id=handle(target), bytes=440)
        for n, (_, source, target, *rest) in enumerate(COPIES)
    ]
    process = {
        "buffer_records": {
            "kernel_dispatch": dispatches,
            "memory_copy": copies,
            "hip_api": [record(2, 0, 1, LATE - 50, LATE - 30)],
            "marker_api": [record(3, 0, 9, LATE - 100, LATE)],
        },
        "metadata": {"pid": 42},
        "agents": [
            {
                "id": handle(node),
                "type": 2 if node else 1,
                "node_id": node,
                "product_name": "MI300X",
            }
            for node in (3, 0, 2)
        ],
        "strings": {
            "buffer_records": [{"kind": "", "operations": names} for names in operations],
            "marker_api": [{"key": 9, "value": "step"}],
        },
        "kernel_symbols": [{"kernel_id": 8, "kernel_name": "_Z5scalePfi.kd"}],
    }
    return json.dumps({"rocprofiler-sdk-tool": [process]})


def test_rocprofv3_json(causeway):
    result = check_run(causeway, write(causeway, "42_results.json", json_run()))
    assert [row["gb_per_s"] for row in result["resources"][2]["rows"]] == [4, 11]


def test_a_run_in_two_formats_counts_once(causeway):
    write_csv_run(causeway, int)
    write(causeway, "out/host/42_results.json", json_run())
    check_run(causeway, "out")


def rocpd_tables(guid):
    strings = ["HIP_RUNTIME_API", "MARKER_CORE_RANGE_API", "hipLaunchKernel", "roctxThreadRangeA"]
    tables = {
        "string": ("id string", *enumerate([*strings, *(copy[0] for copy in COPIES)])),
        "info_process": ("id pid command environment", (1, 42, "./app", "TOKEN=secret")),
        "info_thread": ("id tid", (1, 43)),
        "info_agent": (
            "id type absolute_index type_index name product_name",
            (10, "CPU", 0, 0, "", "EPYC"),
            (12, "GPU", 2, 0, "gfx942", "MI300X"),
            (13, "GPU", 3, 1, "gfx942", "MI300X"),
        ),
        "info_kernel_symbol": ("id kernel_name display_name", (8, "_Z5scalePfi.kd", "")),
        "event": (
            "id stack_id category_id extdata",
            *((n, n, 0, "{}") for n in range(1, 6)),
            (9, 9, 1, '{"message": "step"}'),
        ),
        "region": (
            "pid tid name_id event_id start end",
            (1, 1, 2, 1, LATE - 50, LATE - 30),
            (1, 1, 3, 9, LATE - 100, LATE),
        ),
        "kernel_dispatch": (
            "pid kernel_id agent_id event_id start end",
            *((1, 8, 10 + node, *rest) for node, *rest in KERNELS),
        ),
        "memory_copy": (
            "pid name_id size queue_id stream_id src_agent_id dst_agent_id event_id start end",
            *(
                (1, 4 + n, 440, None, 0, 10 + source, 10 + target, *rest)
                for n, (_, source, target, *rest) in enumerate(COPIES)
            ),
        ),
    }
    return {
        f"rocpd_{name}_{guid}": (f"guid {columns}", *((guid, *record) for record in records))
        for name, (columns, *records) in tables.items()
    }


def test_rocpd(causeway):
    path = database(causeway.folder / "odd?name%.db", rocpd_tables("a1"))
    result = check_run(causeway, path)
    assert [row["bytes"] for row in result["resources"][2]["rows"]] == [440, 440]
    assert [each.name for each in causeway.folder.iterdir()] == [path.name]
    assert "secret" not in causeway.export("chrome").read_text()
    check_run(causeway, write(causeway, "zipped", gzip.compress(path.read_bytes())))
    cut = timeline(causeway, write(causeway, "cut", path.read_bytes()[:-4096]))
    assert cut["totals"]["ops"] == 3 and "cut off" in cut["problems"][0]


def test_processes_of_one_database_share_its_gpus(causeway):
    path = database(causeway.folder / "merged.db", {**rocpd_tables("a1"), **rocpd_tables("b2")})
    assert totals(timeline(causeway, path)) == (10, *TOTALS[1:])
    causeway.recording = path
    assert [process["command"] for process in causeway.report()["processes"]] == ["./app"] * 2


def test_the_older_rocpd(causeway):
    strings = ["", "KernelExecution", "CopyHostToDevice", "FillBuffer", "k", "UserMarker", "step"]
    tables = {
        "rocpd_string": ("id string", *enumerate(strings)),
        "rocpd_api": ("id pid tid start end apiName_id args_id", (1, 42, 43, 5, 50, 5, 6)),
        "rocpd_op": (
            "id gpuId queueId start end description_id opType_id",
            *((n, n % 2, 0, 10 * n, 10 * n + 5, 4 * (n == 1), n) for n in (1, 2, 3)),
        ),
    }
    causeway.recording = database(causeway.folder / "trace.rpd", tables)
    assert {name: span["category"] for name, span in causeway.report().spans.items()} == {
        "step": "region",
        "k": "kernel",
        "CopyHostToDevice": "copy",
        "FillBuffer": "memset",
    }


def test_rocprofs_database_of_an_hsa_trace(causeway):
    tables = {
        "A": ("Index KernelName gpu-id BeginNs EndNs", (0, "k.kd", 2, 10, 30)),
        "COPY": ("BeginNs EndNs Name pid tid Index", (20, 45, "async-copy", 42, 0, 1)),
    }
    result = timeline(causeway, database(causeway.folder / "results.db", tables))
    assert totals(result) == (2, 35, 35)
    assert rows(result) == {"GPU2": {"k": (1, 20)}, "DATA": {"async-copy": (1, 25)}}


@pytest.mark.parametrize(
    "header",
    [
        ["gpu-id", "Index", "BeginNs", "EndNs", "KernelName"],
        ["GPU_ID", "Correlation_ID", *TIMES, "Kernel_Name"],
    ],
)
def test_rocprofs_csv(causeway, header):
    records = [*KERNEL_ROWS, (2, 4, "None", "None", "k")]
    result = timeline(causeway, write(causeway, "results.csv", table(header, records)))
    assert totals(result) == (3, 271, 201)
    assert result["problems"][0].endswith("csv:5: the record is left out: a timestamp is missing")


def respell(spell, **dialect):
    return table(
        KERNEL_HEADER, [(a, b, spell(c), spell(d), e) for a, b, c, d, e in KERNEL_ROWS], **dialect
    )


@pytest.mark.parametrize(
    "text",
    [
        table(KERNEL_HEADER[::-1], [row[::-1] for row in KERNEL_ROWS]),
        table([f" {title.lower().replace('_', ' ')} " for title in KERNEL_HEADER], KERNEL_ROWS),
        "sep=;\nMy run;;\n\n" + respell(int, delimiter=";", quoting=csv.QUOTE_MINIMAL) + ";;;;\n\n",
        respell(int, delimiter="\t").replace("\n", "\t\t\n"),
        table(KERNEL_HEADER, KERNEL_ROWS[:1]) + table(KERNEL_HEADER, KERNEL_ROWS[1:]),
        respell("{:,}".format),
        respell(lambda ns: f"{ns:,}".replace(",", ".") + ",00", delimiter=";"),
        respell("{}.0".format),
        respell('="{}"'.format),
        respell(lambda ns: f"{str(ns)[0]}.{str(ns)[1:]}E+15"),
    ],
    ids=range(10),
)
def test_a_csv_that_a_spreadsheet_saved(causeway, text):
    result = timeline(causeway, write(causeway, "saved.csv", text))
    assert (totals(result), result["problems"]) == ((3, 271, 201), [])
    assert list(rows(result)["GPU3"]) == ["scale(float*, int)"]


def test_doubtful_rows_are_pointed_out(causeway):
    rounded = timeline(causeway, write(causeway, "a.csv", respell("{:.14E}".format)))
    assert "a.csv:2: a spreadsheet may have rounded" in rounded["problems"][0]
    summed = timeline(causeway, write(causeway, "b.csv", respell(int) + ",,500,900,\n"))
    assert totals(summed) == (3, 271, 201) and "totals" in summed["problems"][0]
    counters = table([*KERNEL_HEADER, "Counter_Name"], [(*KERNEL_ROWS[0], "SQ_WAVES")])
    assert totals(timeline(causeway, write(causeway, "c.csv", counters))) == (0, 0, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (respell("{:.5E}".format), 'csv:2: Start_Timestamp is "9.00720E+15": a spreadsheet has'),
        (respell(int) + '1,2,soon,4,"k"\n', 'csv:5: Start_Timestamp is "soon"'),
        (respell(int) + '1,2,3.5,4,"k"\n', "csv:5: Start_Timestamp"),
        (respell(int) + "1,2,3\n\n", "csv:5: the row has 3 fields"),
        (respell(int) + "1,2,3,4,f(int, int)\n", "csv:5: the row has 6 fields"),
        (respell(int) + '1,2,3,4,"k\n1,2,3,4,k\n', "csv:5: a quote is not closed"),
        ("Index,KernelName,gpu-id\n0,k,2\n", "csv:1: the header has no column Start_Timestamp"),
    ],
    ids=range(7),
)
def test_faults_in_a_csv_are_placed(causeway, text, cause):
    assert cause in causeway.refuses("timeline", write(causeway, "bad.csv", text))
