"""Puts real libraries to work. With a path, under cProfile, whose counts go there as JSON."""

import cProfile
import json
import os
import sys


async def fan_out(asyncio):
    async def lines(count):
        for number in range(count):
            await asyncio.sleep(0)
            yield number

    async def total(count):
        return sum([number async for number in lines(count)])

    never = asyncio.ensure_future(asyncio.Event().wait())
    await asyncio.gather(*map(total, range(20)))
    never.cancel()
    await asyncio.wait([never])


def work():
    import ast
    import asyncio
    import configparser
    import difflib
    import fractions
    import html.parser
    import pprint

    with open(fractions.__file__, encoding="utf-8") as file:
        source = file.read()
    tree = ast.parse(source)
    old, new = source.splitlines()[:120], ast.unparse(tree).splitlines()[:120]
    page = difflib.HtmlDiff().make_file(old, new)
    html.parser.HTMLParser().feed(page)
    pprint.pformat({line: [fractions.Fraction(len(line), 7)] * 9 for line in old})
    next(ast.walk(tree))
    for text in ("[a]\nb = %(c)s", "no section"):
        try:
            parser = configparser.ConfigParser()
            parser.read_string(text)
            parser.get("a", "b")
        except configparser.Error:
            pass
    asyncio.run(fan_out(asyncio))


if len(sys.argv) < 2:
    work()
else:
    loaded = {getattr(module, "__file__", None) for module in sys.modules.values()}
    profiler = cProfile.Profile()
    profiler.runcall(work)
    rows = [
        (row.code.co_filename, row.code.co_firstlineno, row.code.co_name, row.callcount)
        for row in profiler.getstats()
        if not isinstance(row.code, str) and row.code.co_filename not in loaded
    ]
    with open(sys.argv[1], "w") as file:
        json.dump(rows, file)
    # Exit handlers would make calls that cProfile has not counted.
    os._exit(0)
