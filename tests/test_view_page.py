"""The page in Chromium: what a user clicks, zooms and searches, against known figures."""

# ruff: noqa: F811

import json
import re
import shlex
import shutil

import pytest
from browser import chromium, page, parts_of, write_page  # noqa: F401
from mpi_support import open_mpi  # noqa: F401
from simulated_gpu import Machine
from support import ROOT
from traces import SHARED, chrome, event, hcc, kernel, needs_shared, write

RECORDINGS = ROOT / "tests" / "recordings"
HOSTILE = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "\"'><!-- &amp; =cmd()",
    "__proto__",
]


@pytest.fixture
def steps(causeway):
    """Each step lasts 422 us: 100 of `prepare`, then kernels of 200 and 100 that it waits for."""
    machine = Machine()
    for _ in range(3):
        with machine.region("step"):
            machine.compute("prepare", 100)
            with machine.region("forward"):
                machine.launch("gemm", 200)
            machine.launch("relu", 100)
            machine.synchronise()
    return write_page(causeway, machine.save(causeway.folder / "steps.json"))


def test_zooming_and_panning(page, steps):
    page.open(steps, "timeline")
    assert page.tabs == ["Overview", "Timeline", "Flame graph", "Tables"]
    whole = page.picture(".tracks")
    assert page.text(".length") == "1.23 ms in view"
    page.keys("w")
    assert page.text(".length") == "822 µs in view"
    zoomed = page.picture(".tracks")
    page.keys("d")
    assert len({whole, zoomed, page.picture(".tracks")}) == 3
    page.keys("0")
    assert page.picture(".tracks") == whole

    # The wheel keeps what is under the pointer where it is.
    y = page.track_y("stream 1")
    page.point(".tracks", 0.5, y)
    page.mouse.wheel(0, -231)
    page.shown(".length").get_by_text("617 µs").wait_for()
    page.click_at(".tracks", 0.5, y)
    assert page.text(".details header").startswith("gemm")
    page.mouse.down()
    page.point(".tracks", 0.25, y)
    page.mouse.up()
    page.click_at(".tracks", 0.5, y)
    assert page.text(".details header").startswith("relu")


def test_a_kernel_leads_to_its_launch_and_a_region_to_its_kernels(page, steps):
    page.open(steps, "timeline")
    page.click_at(".tracks", 0.15, page.track_y("stream 1"))
    assert "Duration 200 µs Start 108.000 µs Launched by cudaLaunchKernel" in page.text(".details")
    page.keys("l")
    assert "GPU work 200 µs in 1 operation" in page.text(".details")
    page.keys("ArrowUp", "ArrowUp")
    assert page.text(".details header").startswith("step")
    assert "GPU work 300 µs in 2 operations" in page.text(".details")
    page.keys("ArrowRight", "f")
    assert "Start 411.000 µs" in page.text(".details") and page.text(".length") == "452 µs in view"

    pictures = {page.picture(".tracks")}
    for switch in ("Arrows", "Critical path"):
        page.get_by_label(switch, exact=True).uncheck()
        page.keys("Shift")
        pictures.add(page.picture(".tracks"))
    assert len(pictures) == 3


def test_the_critical_path_moves_between_the_host_and_the_gpu(steps):
    parts = parts_of(steps)
    path = next(row for row in parts["spans"]["rows"] if row["kind"] == "path")
    kinds = [parts["outline"]["tracks"][track]["kind"] for track in path["name"]]
    assert kinds[:6] == ["thread", "queue", "queue"] * 2
    assert path["length"][:3] == [105_000, 200_000, 100_000]


def test_a_search_and_a_chosen_range(page, steps):
    page.open(steps, "timeline")
    page.keys("/", *"RELU", "Enter", "Enter")
    assert page.text(".found") == "3 matches" and "Start 720.000 µs" in page.text(".details")
    page.search("/^(step|gemm)$/")
    assert page.text(".found") == "6 matches"
    page.search("absent")
    assert page.text(".found") == "No match"

    page.point(".ruler", 0, 10)
    page.mouse.down()
    page.point(".ruler", 1 / 3, 10)
    page.mouse.up()
    page.shown(".details").get_by_text("Chosen: 411 µs").wait_for()
    assert "gemm 66.7% 200 µs relu 33.3% 100 µs" in page.text(".details")
    page.choose("Flame graph of it")
    assert page.text(".selection").startswith("All total 300 µs")
    page.choose("of the timeline")
    assert page.text(".selection").startswith("All total 900 µs")


def test_idle_tracks_can_be_hidden(page, causeway):
    events = [event("user_annotation", "turn", 1000 * i, 900, tid=100 + i) for i in range(12)]
    page.open(write_page(causeway, write(causeway, "turns.json", chrome(events))), "timeline")
    page.get_by_label("Only tracks busy in view").check()
    page.keys(*"wwwww")
    assert re.findall(r"Thread (\d+)", page.text(".titles")) == ["105", "106"]


def test_gpu_time_under_its_regions(page, steps):
    page.open(steps, "flame")
    page.keys("ArrowDown", "ArrowDown")
    assert page.text(".selection").startswith("forward total 600 µs (66.7%)")
    page.keys("ArrowRight")
    assert page.text(".selection").startswith("relu total 300 µs")
    page.click_at("canvas", 0.1, 45)
    page.click_at("canvas", 0.9, 65)
    assert page.text(".selection").startswith("gemm total 600 µs")
    page.choose("Bottom-up")
    page.click_at("canvas", 0.1, 45)
    assert page.text(".selection").startswith("forward total 600 µs")


def test_tables_sort_and_filter(page, steps):
    page.open(steps, "tables")
    assert [(row["Name"], row["Count"], row["Total"]) for row in page.rows()] == [
        ("gemm", "3", "600 µs"),
        ("relu", "3", "300 µs"),
    ]
    page.choose("Regions")
    for order in (["forward", "prepare", "step"], ["step", "prepare", "forward"]):
        page.choose("Name")
        assert [row["Name"] for row in page.rows()] == order
    page.choose("Self")
    page.search("r")
    assert [row["Name"] for row in page.rows()] == ["prepare", "forward"]
    page.choose("prepare")
    assert page.text(".found") == "3 matches"
    page.go_back()
    page.shown("table").wait_for()


def test_keys_and_themes(page, steps):
    page.emulate_media(color_scheme="dark")
    page.open(steps)
    page.keys("2")
    dark = page.picture(".tracks")
    assert page.get_attribute("html", "data-theme") == "dark"
    page.keys("t", "?")
    assert page.picture(".tracks") != dark and page.is_visible("dialog")
    page.keys("Escape", "Tab", "Enter")
    assert page.shown(".heading").first.get_attribute("aria-expanded") == "false"
    for tab in "1234":
        page.keys(tab)
        assert page.evaluate("document.documentElement.scrollWidth") <= 1280


def test_samples_agree_with_the_report(page, causeway, split):
    causeway.run(split, 0.15, 2)
    report = causeway.report("--lines", "--by", "thread")
    page.open(write_page(causeway, causeway.recording))
    for finding in report["findings"]:
        assert finding["title"] in page.text(".findings")
        assert finding["advice"].replace("`", "") in page.text(".findings")

    def in_ms(text):
        value, unit = text.split()
        return round(float(value) * {"ns": 1e-6, "ms": 1}[unit])

    page.choose("Flame graph")
    shown = {
        row["Function"]: (in_ms(row["Self time"]), in_ms(row["Total time"])) for row in page.rows()
    }
    for name in ("share_60", "share_10", "descend", "worker"):
        assert shown[name] == (report.self_weight(name), report.total(name))
    page.search("share_30")
    assert page.text(".found").startswith(f"1 name: {report.total('share_30')}")

    busiest = report["groups"][0]
    page.get_by_label("Thread").select_option(index=1)
    assert page.text(".selection").startswith(f"All total {busiest['samples']['count']}")

    page.shown("td button.link").first.click()
    assert page.text(".path").endswith("bench/split.c")
    line = page.text(".chosen .gutter")
    cost = sum(
        row["self"]
        for row in report["samples"]["lines"]
        if row["file"].endswith("split.c") and str(row["line"]) == line
    )
    row = next(row for row in page.rows() if row["Line"] == line)
    text = (ROOT / "bench" / "split.c").read_text().splitlines()[int(line) - 1]
    assert (in_ms(row["Self time"] or "0 ms"), row[""].strip()) == (cost, text.strip())


def test_gpu_time_under_its_launching_stack(page, causeway):
    source = RECORDINGS / "gpu" / "h100-launches.cway"
    truth = json.loads(causeway("report", source, "--json").stdout)["gpu"]
    launcher = truth["functions"][0]
    page.open(write_page(causeway, source), "flame")
    page.get_by_label("What to weigh").select_option("GPU time by launching stack")
    page.search(f"/^{re.escape(launcher['name'])}$/")
    assert page.text(".found").endswith(f" {100 * launcher['total_ns'] / truth['total_ns']:.1f}%")
    page.choose("Timeline")
    page.search("cudaLaunchKernel")
    page.keys("Enter")
    assert "Launched from" in page.text(".details") and "main" in page.text(".frames")


def test_ranks_and_their_messages(page, causeway, open_mpi):
    stencil = open_mpi.build(ROOT / "examples" / "stencil.c", "-fopenmp", "-lm")
    report = open_mpi.profile(2, stencil, "--size", 64, "--steps", 5)
    path = write_page(causeway, causeway.recording)
    assert len(parts_of(path)["messages"]["step"]) == report["mpi"]["messages"] == 10
    page.open(path, "timeline")
    assert page.shown(".heading span").all_inner_texts()[:2] == ["Rank 0", "Rank 1"]
    assert "MPI_Waitall" in page.tour()
    page.open(write_page(causeway, causeway.recording, "--rank", 1), "timeline")
    assert "Rank 1" in page.text(".titles") and "Rank 0" not in page.text(".titles")


def test_causal_curves(page, causeway):
    lines = ["startup\ttime=0"]
    for name, share in (("hot.c:1", 0.5), ("cold.c:2", 0)):
        for speedup in (0, 0.25, 0.5) * 8:
            ns = round(1e9 * (1 - share * speedup) + 1e5 * (len(lines) % 7))
            lines += [
                f"experiment\tselected={name}\tspeedup={speedup}\tduration={ns}\tselected-samples=9",
                "throughput-point\tname=items\tdelta=1000",
            ]
    page.open(write_page(causeway, write(causeway, "run.coz", "\n".join(lines) + "\n")), "causal")
    assert page.tabs == ["Overview", "Tables", "Causal"]
    assert page.text(".card").startswith("hot.c:1 worth speeding up +25.0%")
    assert page.shown(".curve circle").count() == 6 and page.shown(".curve polygon").count() == 2
    page.search("cold")
    assert page.text(".card").startswith("cold.c:2 no effect")


def test_coverage(page, causeway, program):
    text = """__attribute__((noipa)) int often(int x)\n{\n\treturn x + 1;\n}
int unused(void)\n{\n\treturn 1234;\n}
int main(void)\n{\n\tfor (int i = 0; i < 4321;)\n\t\ti = often(i);\n}\n"""
    causeway.run(program(write(causeway, "counted.c", text)), flags=["--coverage", "blocks"])
    page.open(write_page(causeway, causeway.recording), "coverage")
    counts = {row[""].strip(): row["Count"] for row in page.rows()}
    assert (counts["return x + 1;"], counts["return 1234;"]) == ("4,321", "never")
    page.choose("Functions")
    calls = {row["Function"]: row["Calls"] for row in page.rows()}
    assert (calls["often"], calls["unused"], calls["main"]) == ("4,321", "never", "1")


def test_counted_calls_and_the_cost_of_tracing(page, causeway, program):
    flags = ["--functions=^leaf$", "--functions-limit", "300"]
    tracing = causeway.profile(program(ROOT / "bench" / "calls.c"), "4000", flags=flags)
    page.open(write_page(causeway, causeway.recording))
    shown_us = float(re.search(r"Added by tracing ([\d.]+) .s", page.text(".tiles"))[1])
    assert 1000 * shown_us == pytest.approx(tracing["function_tracing"]["distortion_ns"], rel=0.01)
    page.choose("Tables")
    page.choose("Traced calls")
    assert [(row["Function"], row["Calls"], row["Timed"]) for row in page.rows()] == [
        ("leaf", "2,000", "300")
    ]


def test_a_differential_flame_graph(page, causeway):
    def run(name, **times):
        machine = Machine()
        for _ in range(5):
            with machine.region("step"):
                for part, time in times.items():
                    machine.compute(part, time)
        return machine.save(causeway.folder / name)

    runs = run("a.json", solve=6000, load=2000, old=1000), run("b.json", solve=12000, load=2000)
    path = causeway.folder / "diff.html"
    result = causeway("diff", *runs, "--html", path, "--no-open", "--fail-above", 5, status=1)
    assert "solve" in result.stdout
    page.open(path)
    assert "A limit was exceeded" in page.inner_text("[role=alert]")
    assert "+55.6%" in page.text(".tiles")

    def tint(share, y=40):
        red, _, blue, _ = page.shown("canvas").evaluate(
            """(canvas, [share, y]) => {
                const copy = new OffscreenCanvas(1, 1).getContext("2d");
                copy.drawImage(canvas, -Math.round(canvas.width * share), -y);
                return [...copy.getImageData(0, 0, 1, 1).data];
            }""",
            [share, y],
        )
        return "red" if red > blue + 50 else "blue" if blue > red + 50 else "grey"

    assert [tint(0.7), tint(0.9), tint(0.99)] == ["red", "grey", "blue"]
    assert tint(0.7, y=10) == "red"
    page.keys("ArrowDown", "ArrowDown")
    assert page.text(".selection").startswith("solve total 30.0 ms → 60.0 ms (+100.0%)")
    assert {row["Name"]: row["%"] for row in page.rows()}["old"] == "gone"
    causeway("diff", *runs, "-o", path, "--no-open")
    page.open(path)
    assert "solve" in page.tour() and not page.is_visible("[role=alert]")


def test_hostile_names_stay_text(page, causeway, regions):
    events = [
        {"ph": "M", "name": kind, "pid": 7, "tid": 7, "args": {"name": HOSTILE[0]}}
        for kind in ("process_name", "thread_name")
    ]
    for i, name in enumerate([*HOSTILE, "a\u202eb"]):
        events += [
            event("user_annotation", name, 9000 * i, 4000, **{name: name}),
            kernel(name, 9000 * i, 4000),
            {"ph": "C", "name": name, "pid": 7, "ts": i, "args": {name: 1}},
        ]
    trace = write(causeway, "<b>'.json", chrome(events))
    causeway("diff", trace, trace, "-o", "diff.html", "--no-open")
    for path in (write_page(causeway, trace), causeway.folder / "diff.html"):
        page.open(path)
        text = page.tour()
        assert all(name in text for name in [*HOSTILE, "a\\u202eb"])
        assert page.locator("img, body script").count() == 0
        assert "<img" not in path.read_text() and "<script>alert" not in path.read_text()

    causeway.run(regions, "hostile_names")
    page.open(write_page(causeway, causeway.recording))
    text = page.tour()
    for name in ('quote " backslash \\ ; <b>', "escape \\x1b[31m\\x0aline", "bytes �� café"):
        assert name in text


def test_every_kind_of_input_opens(page, causeway, regions):
    causeway.run(regions, "everything", flags=["--wall"])
    log = hcc("kernel", "saxpy", 1000, 2000) + hcc("copy", "HostToDevice", 3000, 5000)
    inputs = {
        causeway.recording: "in flight",
        RECORDINGS / "v1.cway": "Elapsed",
        RECORDINGS / "gpu" / "h100-two-streams.cway": "On the critical path",
        write(causeway, "hcc.log", log): "saxpy",
        write(causeway, "instant.json", chrome([event("cpu_op", "none", 5, 0)])): "none",
    }
    for source, expected in inputs.items():
        page.open(write_page(causeway, source, "--no-source"))
        text = page.tour()
        assert expected in text and not re.search("NaN|undefined|Infinity|null", text), source


@needs_shared
@pytest.mark.parametrize(
    "name", ["kineto-nvidia/old_categories.json.gz", "rocpd/matmul_result.rpd", "coz/ferret.coz"]
)
def test_real_traces_open(page, causeway, name):
    page.open(write_page(causeway, SHARED / name))
    assert "Tables" in page.tabs and not re.search("NaN|undefined|Infinity", page.tour())


def test_an_empty_or_a_torn_recording_says_so(page, causeway):
    causeway.run("true", flags=["--sample", "off"])
    page.open(write_page(causeway, causeway.recording))
    assert "Nothing to show" in page.tour() and "Flame graph" not in page.tabs

    torn = shutil.copytree(RECORDINGS / "gpu" / "h100-two-streams.cway", causeway.folder / "torn")
    file = next(torn.iterdir())
    for size in (file.stat().st_size // 2, 300):
        file.write_bytes(file.read_bytes()[:size])
        problem = json.loads(causeway("report", torn, "--json").stdout)["problems"][0]
        page.open(write_page(causeway, torn))
        page.tour()
        assert "incomplete" in page.inner_text("[role=alert] summary")
        assert page.get_by_text(problem).is_visible()


def test_a_large_run_is_summarised_and_gives_a_range_in_full(page, causeway, program):
    count = 1_200_000
    causeway.run(program(ROOT / "bench" / "regions.c"), "make", count)
    path = causeway.folder / "large.html"
    assert "merges spans" in causeway("view", "-o", path, "--no-open").stderr
    rows = parts_of(path)["spans"]["rows"]
    assert sum(sum(row["count"]) for row in rows) == count
    outer = sum(rows[0]["length"]) - sum(rows[0]["idle"])
    assert outer == causeway.report().spans["outer"]["total_ns"]

    page.open(path, "timeline")
    assert page.text(".note").startswith("Summarised: spans shorter than")
    page.search("leaf")
    page.keys("Enter")
    page.shown(".timeline").focus()
    page.keys("m")
    causeway(*shlex.split(page.text(".command"))[1:], "--no-open")
    part = parts_of(causeway.folder / "part.html")["spans"]
    assert part["cell_ns"] == 0 and "leaf" in part["names"]
