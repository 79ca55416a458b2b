"""What the scenes of test_rocm.py start with: the double of HIP, loaded as PyTorch loads HIP."""

import ctypes

library = ctypes.CDLL("libamdhip64.so")
libc = ctypes.CDLL(None)
HTOD, DTOH, DTOD, ANY_DIRECTION = 1, 2, 3, 4
NON_BLOCKING = 1
CPU_AGENT, GPU_AGENT = 700, 701
MIB = 1 << 20


def call(name, *arguments):
    function = library[name]
    function.restype = ctypes.c_uint64
    return function(*(ctypes.c_uint64(x) if isinstance(x, int) else x for x in arguments))


def make(name, *arguments):
    """For a function whose first argument receives a handle."""
    handle = ctypes.c_uint64()
    call(name, ctypes.byref(handle), *arguments)
    return handle.value


def load(symbol="work"):
    return make("hipModuleLoadData", symbol.encode())


def new_stream(flags=NON_BLOCKING):
    return make("hipStreamCreateWithFlags", flags)


def launch(kernel, stream=0, times=1):
    for _ in range(times):
        call("hipLaunchKernel", kernel, stream)
