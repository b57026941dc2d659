"""The saved form of a policy: versioned JSON."""

import json
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

import bandit
from bandit.catalogue import CLASSES
from ratingopt.errors import InputError
from ratingopt.runtime.writing import write_outputs

if TYPE_CHECKING:
    from bandit.policies.base import Policy

FORMAT = "bandit policy"
VERSION = 1


def to_json(policy: "Policy") -> str:
    memory = policy._memory
    document = {
        "format": FORMAT,
        "version": VERSION,
        "policy": type(policy).__name__,
        "settings": {field.name: getattr(policy, field.name) for field in fields(policy) if field.init},
        "random": f"{memory.stream[0]:016x}",  # as text: many JSON tools round 64-bit integers
        "context_length": memory.width,
        "rows": memory.rows,
        "learnt": None if memory.state is None else policy._learnt(),
    }
    return json.dumps(document, allow_nan=False, default=lambda number: number.item())


def save(policy: "Policy", path: Path) -> None:
    write_outputs({path: to_json(policy).encode()})


def from_json(text: str | bytes) -> "Policy":
    try:
        document = json.loads(text)
        if document["format"] != FORMAT or not document["version"] >= 1:
            raise KeyError("format")
        if document["version"] <= VERSION:
            if document["policy"] not in CLASSES.values():
                raise KeyError("policy")
            policy: Policy = getattr(bandit, document["policy"])(**document["settings"])
            policy._memory.stream[0] = int(document["random"], 16)
            if document["learnt"] is not None:
                policy._begin(document["context_length"])
                policy._memory.rows = int(document["rows"])
                policy._restore(document["learnt"])
            return policy
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        raise InputError("This is not a saved bandit policy, or it is damaged.") from error
    raise InputError(f"The policy has format {document['version']}. Upgrade ratingopt to open it.")


def load(path: str | Path) -> "Policy":
    try:
        return from_json(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
