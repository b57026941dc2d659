"""The compile cache, on a small package of its own, in real processes."""

import os

import pytest

from tests.processes import ROOT, posix_only, started

pytestmark = posix_only

FILES = {
    "constants.py": "FACTOR = 2\nUNUSED = 7\n",
    "helper.py": """
from numba.extending import register_jitable

@register_jitable
def offset():
    return 10
""",
    "state.py": """
from typing import NamedTuple
from numba.extending import register_jitable

@register_jitable
def bonus(state):
    return 100

class State(NamedTuple):
    x: float
    bonus = staticmethod(bonus)
""",
    "kernel.py": """
from numba.extending import overload
from ratingopt.runtime.jit import compiled as fast
from toy.constants import FACTOR
from toy.helper import offset

def bonus_of(state): ...

@overload(bonus_of, strict=False)
def _bonus_of(state):
    return state.instance_class.bonus

@fast
def total(state):
    return FACTOR * state.x + offset() + bonus_of(state)
""",
}
USE = (
    "from toy.kernel import total; from toy.state import State\n"
    "print(total(State(1)), total(State(0.25)), sum(total.stats.cache_hits.values()))"
)


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "toy").mkdir()
    for name, source in FILES.items():
        (tmp_path / "toy" / name).write_text(source)
    return tmp_path / "toy"


def start(toy, script=USE):
    kept = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    own = {"PYTHONPATH": str(ROOT), "HOME": str(toy.parent / "home")}
    return started("-B", "-c", script, cwd=toy.parent, env=kept | own)


def run(toy, script=USE):
    with start(toy, script) as process:
        return process.communicate(timeout=200)


def test_only_an_edit_that_reaches_the_compiled_code_compiles_it_again(toy):
    assert run(toy) == ("112 110.5 0\n", "")
    for name, old, new, expected in [
        ("constants.py", "7", "8", "112 110.5 2\n"),
        ("constants.py", "2", "4", "114 111.0 0\n"),
        ("helper.py", "10", "20", "124 121.0 0\n"),
        ("state.py", "100", "200", "224 221.0 0\n"),
    ]:
        (toy / name).write_text((toy / name).read_text().replace(old, new))
        assert run(toy) == (expected, "")


def test_two_runs_at_once_share_no_index_between_signatures(toy):
    with start(toy) as rival:
        assert run(toy)[0].startswith("112 110.5")
        assert rival.communicate()[0].startswith("112 110.5")
    assert len(list(toy.glob("__pycache__/*.nbi"))) == len(list(toy.glob("__pycache__/*.nbc"))) == 2


def test_a_read_only_install_keeps_its_cache_at_home_or_does_without(toy):
    home = toy.parent / "home"
    (toy / "__pycache__").touch()  # a file in the folder's place stops even root
    home.touch()
    out, err = run(toy)
    assert (out, err.count("NUMBA_CACHE_DIR")) == ("112 110.5 0\n", 1)
    home.unlink()
    assert run(toy) == ("112 110.5 0\n", "")
    assert list(home.rglob("*.nbc"))


def test_numba_does_not_probe_an_install_that_is_known_to_be_read_only(toy):
    forbid = "from ratingopt.runtime import jit; jit.try_writing_in = lambda _: open('toy', 'w')\n"
    assert run(toy, forbid + USE) == ("112 110.5 0\n", "")
    assert list((toy.parent / "home").rglob("*.nbc")) and not (toy / "__pycache__").exists()
