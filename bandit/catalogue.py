"""The policies' names. This file imports nothing, so that --help can list them at once."""

FAMILIES = {
    "epsilon-greedy": "EpsilonGreedy",
    "ucb": "UCB",
    "linucb": "LinUCB",
    "treebootstrap": "TreeBootstrap",
    "treeucb": "TreeUCB",
    "treemix": "TreeMix",
}
SOUND = tuple(FAMILIES)
PAPER_ORDER = ("treeucb", "treebootstrap", "ucb", "epsilon-greedy", "linucb")  # by mean reward, best first
PRINTED = tuple(f"printed-{name}" for name in SOUND if name in PAPER_ORDER)  # the rows of its Table 2
CLASSES = {name: f"Printed{FAMILIES[name.removeprefix('printed-')]}" for name in PRINTED} | FAMILIES
KINDS = ("tree", "linear", "rare")  # of environment


def family(name: str) -> str:
    """Return the policy `name` without its prefix "printed-"."""
    return name.removeprefix("printed-")


def label(name: str) -> str:
    """Return the policy `name` as tables and charts show it."""
    plain = FAMILIES[family(name)].replace("EpsilonGreedy", "Epsilon-greedy")
    return f"{plain}, as printed" if name in PRINTED else plain


def counted(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, in the plural unless the count is 1."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
