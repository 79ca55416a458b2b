"""An installed tree, its man pages and its completion. tests/packages has the slow checks."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from installed import check_cmake_package, check_main_job, output_of
from pythons import needs_tracer
from support import BUILD, ROOT, Causeway, need

# Has zsh complete a line in a terminal, and prints what it would offer.
ZSH_DRIVER = r"""
zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -uD; unsetopt autolist"
zpty -w shell 'compadd() { local -a m; builtin compadd -O m "$@"; print -rl -- "" "<<"$^m">>" }'
zpty -w shell 'comppostfuncs=(finish); finish() { print "FINI""SHED"; exit }'
zpty -wn shell "$2"$'\t'
zpty -r shell text '*FINISHED*'
print -r -- $text
"""


@pytest.fixture(scope="module")
def prefix(workshop):
    """Staged as for a package, and then moved."""
    staged = {**os.environ, "DESTDIR": str(workshop / "staged")}
    options = ["--prefix", "/opt/cw", "--component", "Unspecified"]
    output_of("cmake", "--install", BUILD, *options, env=staged)
    return (workshop / "staged" / "opt" / "cw").rename(workshop / "moved")


@pytest.fixture(scope="module")
def flags(executable):
    """Those of each command, as its help gives them."""
    return {
        name: set(re.findall(r"(?m)^  (?:-\w, |    )(--[\w-]+)", output_of(executable, name, "-h")))
        for name in output_of(executable, "help", "commands").split()
    }


@needs_tracer
def test_a_moved_tree_does_the_main_job(prefix, workshop):
    (site,) = prefix.glob("lib/python3*/*-packages")
    check_main_job(prefix, workshop, PYTHONPATH=str(site))
    assert output_of(prefix / "bin" / "causeway", "--prefix") == f"{prefix}\n"


def test_cmake_finds_a_moved_tree(prefix, workshop):
    check_cmake_package(prefix, workshop)


def test_nothing_installed_searches_the_build_tree(prefix):
    for path in filter(lambda path: path.is_file(), prefix.rglob("*")):
        content = path.read_bytes()
        if content.startswith(b"\x7fELF"):
            content = subprocess.check_output(["readelf", "-d", path]).split(b"\n", 2)[-1]
        assert os.fsencode(BUILD) + b"/" not in content, path


def test_the_wheel_has_the_commands_version(causeway):
    version = causeway("--version").stdout.split()[1]
    assert f'\nversion = "{version}"\n' in (ROOT / "pyproject.toml").read_text()


def test_man_pages_have_every_flag_and_no_warning(prefix, flags):
    need("man")

    def page(name):
        path = prefix / "share" / "man" / "man1" / f"{name}.1"
        result = subprocess.run(
            ["man", "--warnings", "-l", path], capture_output=True, text=True, check=True
        )
        assert result.stderr == ""
        return set(re.findall(r"[\w-]+", result.stdout))

    assert {f"causeway-{name}" for name in flags} <= page("causeway")
    assert all(flags[name] <= page(f"causeway-{name}") for name in flags)


def bash_offers(prefix, line):
    words = [*re.findall(r"=|[^ =]+", line), *[""] * line.endswith(" ")]
    script = f"""
        . {prefix}/share/bash-completion/completions/causeway
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _causeway
        echo "${{COMPREPLY[@]}}"
    """
    return set(output_of("bash", "-c", script, cwd=prefix).split())


def zsh_offers(prefix, line):
    need("zsh")
    folder = prefix / "share" / "zsh" / "site-functions"
    text = output_of("zsh", "-fc", ZSH_DRIVER, "zsh", folder, line, cwd=prefix)
    return set(re.findall(r"(?m)^<<(.+)>>", text))


@pytest.mark.parametrize("offers", [bash_offers, zsh_offers])
def test_completion(prefix, flags, offers):
    assert offers(prefix, "causeway ") >= set(flags)
    for name in flags:
        assert offers(prefix, f"causeway {name} --") == flags[name]
    assert offers(prefix, "rpt --gu") == {"--gui_trace"}
    assert offers(prefix, "causeway run --sample-source ") == {"auto", "perf", "timer"}
    assert offers(prefix, "causeway run -o x --sample-source=t") == {"timer"}
    assert offers(prefix, "causeway run --trace pth") == {"pthread"}
    assert offers(prefix, "causeway report --top 3 incl") == {"include"}
    assert "readelf" in offers(prefix, "causeway run --wall -- readel")
    assert "--wall" not in offers(prefix, "causeway run ./app --wa")


@pytest.mark.parametrize("site", ["lib/python3.9/site-packages", "."])
def test_a_wheels_launcher_finds_its_command_and_leaves_no_mark(causeway, executable, site):
    environment = causeway.folder / "odd[1]{a,b}"
    (environment / "bin").mkdir(parents=True)
    launcher = shutil.copy(BUILD / "packaging" / "causeway-launcher", environment / "bin/causeway")
    launched = Causeway(launcher, causeway.folder)
    assert "Install causeway-profiler again" in launched.refuses("--version")
    (environment / site).mkdir(parents=True, exist_ok=True)
    (environment / site / "causeway_profiler").symlink_to(executable.parent.parent)
    look = ["sh", "-c", "grep ^SigIgn /proc/self/status; env | grep -v CAUSEWAY_RUN="]
    assert launched.run(*look, env={}).stdout == causeway.run(*look, env={}).stdout


def test_a_wheel_that_needs_a_new_glibc_is_refused(causeway):
    (causeway.folder / "a.c").write_text("int gettid(void); int main(void) { return gettid(); }")
    output_of("cc", "a.c", "-Wl,-rpath,/opt/lib", cwd=causeway.folder)
    output_of(sys.executable, "-m", "zipfile", "-c", "a.whl", "a.out", cwd=causeway.folder)
    command = [sys.executable, ROOT / "packaging" / "check_wheel.py", causeway.folder / "a.whl"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "a.out needs GLIBC_2.30" in result.stderr and "searches /opt/lib" in result.stderr
