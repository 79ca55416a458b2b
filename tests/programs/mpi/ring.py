"""Objects and buffers around a ring, with mpi4py."""

import time

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size


def meet():
    world.Barrier()


for step in range(5):
    world.send({"step": step}, (rank + 1) % size, tag=1)
    assert world.recv(tag=1) == {"step": step}
    world.Sendrecv_replace(bytearray(24), (rank + 1) % size, sendtag=7)
    time.sleep(0.02 * rank)
    meet()
