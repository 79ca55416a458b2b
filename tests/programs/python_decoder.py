"""Checks python_decoder.c against the interpreter. Prints the number of instructions checked."""

import argparse
import ctypes
import sys
import types

decoder = ctypes.PyDLL(sys.argv[1])
minor = sys.version_info.minor


def check_lines(code):
    count = 0
    for offset in range(0, len(code.co_code), 2):
        line = ctypes.pythonapi.PyCode_Addr2Line(ctypes.py_object(code), offset)
        assert line < 0 or decoder.line_at(minor, ctypes.py_object(code), offset) == line
        count += line > 0
    inner = [constant for constant in code.co_consts if isinstance(constant, types.CodeType)]
    return count + sum(map(check_lines, inner))


class Subclass(str):
    pass


out = ctypes.create_string_buffer(1025)
for text in ("", "plain", "größe", "名前", "a🐍", "odd\udcff.py", Subclass("größe"), "x" * 5000):
    decoder.text_of(minor, ctypes.py_object(text), out)
    expected = text.encode(errors="surrogateescape")
    assert out.value == expected or (len(out.value) > 1000 and expected.startswith(out.value)), text

with open(argparse.__file__, encoding="utf-8") as file:
    far_apart = "for _ in ():\n" + "\n" * 5000 + "    _ = [" + "_, " * 300 + "]\n"
    print(check_lines(compile(file.read() + far_apart, "argparse.py", "exec")))
