"""`causeway timeline` on a recording, which doubles of AMD's libraries make without a GPU."""

import test_rocm
from traces import rows, timeline

installation = test_rocm.installation


def test_regions_and_marks_bound_the_region_of_interest(causeway, installation):
    test_rocm.Machine(causeway, installation(10000)).run("""
        kernel = load()
        for step in range(1, 4):
            call("roctxRangePushA", b"step")
            launch(kernel, times=10 * step)
            call("roctxMarkA", b"halfway")
            launch(kernel, times=step)
            call("roctxRangePop")
        call("hipStreamSynchronize", 0)
        """)
    for start, stop, count in (("2%step", "3%step", 22), ("2%halfway", "3%step", 2)):
        result = timeline(causeway, causeway.recording, "-r", start, "-R", stop)
        assert rows(result)["GPU0"]["work"] == (count, count * 2000)
    assert causeway("timeline", "-t").stdout.count("> halfway\n") == 3
