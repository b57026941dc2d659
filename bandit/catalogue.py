"""The policies' names. This file imports nothing, so that --help can list them at once."""

FAMILIES = {
    "epsilon-greedy": "EpsilonGreedy",
    "ucb": "UCB",
    "linucb": "LinUCB",
    "treebootstrap": "TreeBootstrap",
    "treeucb": "TreeUCB",
}
SOUND = tuple(FAMILIES)
PRINTED = tuple(f"printed-{name}" for name in SOUND)  # the rows of the paper's Table 2
CLASSES = {f"printed-{name}": f"Printed{each}" for name, each in FAMILIES.items()} | FAMILIES
PAPER_ORDER = ("treeucb", "treebootstrap", "ucb", "epsilon-greedy", "linucb")  # by mean reward, best first
KINDS = ("tree", "linear", "rare")  # of environment


def family(name: str) -> str:
    return name.removeprefix("printed-")


def label(name: str) -> str:
    """As tables and charts show it."""
    plain = FAMILIES[family(name)].replace("EpsilonGreedy", "Epsilon-greedy")
    return f"{plain}, as printed" if name in PRINTED else plain
