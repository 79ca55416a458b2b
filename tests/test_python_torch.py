"""--trace torch on the CPU, and --trace gil."""

from pythons import every_python, needs_tracer, python_with, slices, write_script
from support import MS, PROGRAMS

pytestmark = needs_tracer


def train(causeway, *arguments, flags=()):
    command = [python_with("torch"), PROGRAMS / "python_training.py", *arguments]
    assert causeway.run(*command, flags=["-q", "--trace", "torch", *flags]).stderr == ""
    report = causeway.report()
    report.assert_whole()
    return report


def test_operators_labels_backward_work_and_steps(causeway):
    report = train(causeway)
    for name in ("step", "forward", "aten::addmm", "AddmmBackward0", "Optimizer.step#SGD.step"):
        assert report.counts[name] == 12
    spans = slices(causeway)

    def annotations(name):
        return [row["args"] for row in spans if row["name"] == name]

    shapes = "[[4], [8, 16], [16, 4], [], []]"
    assert {row["shapes"] for row in annotations("aten::addmm")} == {shapes}
    assert annotations("aten::neg")[-1]["shapes"] == "[[1, 2, 1, 2, 1, 2]]"
    assert annotations("AddmmBackward0") == [
        {"sequence": row["sequence"], "forward": "aten::addmm", "forward_shapes": shapes}
        for row in annotations("aten::addmm")
    ]
    assert [step["step"] for step in report["steps"]] == list(range(1, 13))
    for step in report["steps"]:
        assert step["data_ns"] >= 8 * MS and step["backward_ns"] and step["optimizer_ns"]
    assert "Optimiser" in causeway("report", causeway.recording).stdout


def test_some_steps_can_be_captured(causeway):
    report = train(causeway, flags=["--capture", "step:4-6", "--python-calls"])
    assert [step["step"] for step in report["steps"]] == [4, 5, 6]
    assert report.counts["aten::addmm"] == 3 and report.counts["SlowData.__getitem__"] == 24


def test_a_programs_own_steps_are_used_instead(causeway):
    report = train(causeway, "own-steps", flags=["--capture", "step:4-6"])
    assert report.counts["step"] == report.counts["aten::addmm"] == len(report["steps"]) == 3


def test_compiled_code_runs_without_complaint(causeway):
    assert train(causeway, "compile").counts["step"] == 12


@every_python
def test_waits_for_the_gil_are_spans(causeway, python):
    script = write_script(causeway, """
        import threading, time

        def spin():
            end = time.thread_time() + 0.1
            while time.thread_time() < end:
                pass

        threads = [threading.Thread(target=spin) for _ in range(2)]
        for method in ("start", "join"):
            for thread in threads:
                getattr(thread, method)()
    """)  # fmt: skip
    report = causeway.profile(python, script, flags=["--trace", "gil"])
    report.assert_whole()
    assert report.spans["GIL wait"]["total_ns"] > 100 * MS
    assert (
        causeway.profile(
            python, "-c", "import time; time.sleep(0.02)", flags=["--trace", "gil"]
        ).counts
        == {}
    )
