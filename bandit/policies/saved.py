"""Opening a saved policy. `Policy.to_json` writes the document."""

from pathlib import Path

import numpy as np

from bandit import stored
from bandit.policies.base import FORMAT, VERSION, Policy
from bandit.policies.registry import BY_CLASS_NAME


def from_json(text: str | bytes) -> Policy:
    """Rebuild a policy, which then makes the choices that the original would have made.

    Parameters
    ----------
    text
        What `Policy.to_json` returned, in this release or an earlier one.
    """
    return stored.parse(text, FORMAT, VERSION, _build)


def load(path: str | Path) -> Policy:
    """Open a policy, which then makes the choices that the original would have made.

    Parameters
    ----------
    path
        A file that `Policy.save` wrote, in this release or an earlier one.
    """
    return stored.read(path, from_json)


def _build(document: stored.Document) -> Policy:
    if document["version"] == 1:
        settings = document["settings"] | {"ration_untried": False}
        document = document | {"settings": settings, "names": None, "offered": [], "sample": []}
    policy = BY_CLASS_NAME[document["policy"]](**document["settings"])
    memory = policy._memory
    memory.stream[0] = int(document["random"], 16)
    memory.offered = set(document["offered"])
    if document["learnt"] is not None:
        policy._begin(document["context_length"], document["names"] and tuple(document["names"]))
        memory.rows = int(document["rows"])
        policy._restore(document["learnt"])
        if memory.rows:
            memory.untried = set(np.flatnonzero(policy._plays() == 0).tolist())
    for slot in np.array(document["sample"], np.uint64):
        memory.sample[slot[0] % np.uint64(len(memory.sample))] = slot
    return policy
