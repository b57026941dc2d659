"""A campaign: its settings, the rows that it has learnt, and the policy that follows from them."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bandit import stored
from bandit.campaigns.ledger import COLUMNS, context_hashes, unnamed_repeats
from bandit.catalogue import SOUND
from bandit.logs.checks import check_leaks
from bandit.logs.log import Log
from bandit.policies.allocation import checked_floor
from bandit.policies.base import Policy
from bandit.policies.checks import Arm, check_whole, checked_arms, checked_rewards_or_pending
from bandit.policies.registry import new_policy
from bandit.tables.choices import Choices, Roles, clash
from bandit.tables.encoding import Feature, encode, features_of
from bandit.tables.source import ASSIGNMENT, NUMBERS, Contexts, Source, check_arm_count, label_key
from ratingopt.errors import InputError
from ratingopt.runtime.writing import write_outputs

FORMAT = "bandit campaign"
VERSION = 1
ADDED = ("arm", "propensity", ASSIGNMENT)  # the columns that `assign` adds


@dataclass(frozen=True)
class Learnt:
    """What became of the rows that `Campaign.learn` was given.

    Parameters
    ----------
    new
        Rows that were learnt.
    repeated
        Rows that had been learnt before, and were passed over.
    corrected
        Rows that had been learnt with another reward, which the new one replaces.
    pending
        Rows with no reward yet.
    """

    new: int
    repeated: int
    corrected: int
    pending: int


class Campaign:
    """Assigns arms to tables of customers, and learns from their rewards later.

    Tables are DataFrames, and may hold text and blanks. The first one settles which columns are context.
    Later ones are read by name, and their other columns are ignored.

    Parameters
    ----------
    arms
        The choices, which are numbers or texts.
    policy
        The policy's name, as the commands spell it.
    seed
        Fixes every random draw.
    floor
        The least propensity of an arm on offer. By default, 0.1 divided by their number.
    keep
        Learn from only this many of the latest rows, and forget the rest. By default, all are kept.
    exclude
        Columns of the first table that are not context.
    """

    def __init__(
        self,
        arms: Iterable[Arm],
        policy: str = "treemix",
        seed: int = 0,
        floor: float | None = None,
        keep: int | None = None,
        exclude: Sequence[str] = (),
    ) -> None:
        self.policy, self.seed, self.floor, self.keep = policy, seed, floor, keep
        self.exclude = [exclude] if isinstance(exclude, str) else list(exclude)
        self.arms: list[Arm] = []  # on offer
        self.kinds: dict[str, str] | None = None  # of the context columns
        self._all_arms: list[Arm] = []  # the retired ones too
        self._assigned = 0  # batches
        self._ledger = pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in COLUMNS.items()})
        self._contexts = pd.DataFrame()  # of the ledger's last rows, which are not forgotten
        self._features: list[Feature] = []
        self.offer(arms)
        self._check_settings()

    @property
    def rows(self) -> int:
        """How many rows the policy rests on."""
        return len(self._contexts)

    @property
    def retired(self) -> list[Arm]:
        """The arms that are no longer on offer."""
        return [arm for arm in self._all_arms if arm not in self.arms]

    def offer(self, arms: Iterable[Arm]) -> None:
        """Set the arms on offer from now on. Any other is retired, but its rewards can still be learnt.

        Parameters
        ----------
        arms
            Old arms and new ones.
        """
        given, known = checked_arms(arms), {label_key(arm): arm for arm in self._all_arms}
        source = Source.of_frame(pd.DataFrame({"arm": given}))
        keys = source.labels(source.table.columns[0]).tolist()
        if "" in keys or len(set(keys)) < len(keys):
            raise InputError(f"In a file, the arms {list(given)} could not be told apart, or from a blank.")
        offered = [known.setdefault(label_key(arm), arm) for arm in given]
        check_arm_count(len(known), "A campaign")
        self.arms, self._all_arms = offered, list(known.values())

    def assign(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the table with three more columns: `arm`, its `propensity`, and a unique `assignment`.

        Parameters
        ----------
        table
            One customer to a row.
        """
        source = Source.of_frame(table)
        added = self._assign(source)
        _warn(source)
        return table.assign(**added)

    def learn(self, table: pd.DataFrame) -> Learnt:
        """Learn the rows whose rewards are in. No row is counted twice.

        Parameters
        ----------
        table
            Rows that `assign` returned, with a column `reward` of 0 or 1, or blank if it is pending.
        """
        source = Source.of_frame(table)
        learnt = self._learn(source, Roles(exclude=self.exclude))
        _warn(source)
        return learnt

    def log(self) -> Log:
        """Return the kept rows that have a propensity, as a log for `backtest`."""
        choices = self._choices()
        plays, contexts = choices.plays, Contexts.of(choices.contexts, [])
        return Log.of(contexts.values, plays["arm"], plays["reward"], plays["propensity"], contexts.sources)

    def to_json(self) -> str:
        """Return the campaign as versioned JSON, which `Campaign.from_json` reads."""
        self._check_settings()
        self._forget()
        document = {
            "settings": {
                name: getattr(self, name) for name in ("policy", "seed", "floor", "keep", "exclude")
            },
            "arms": self._all_arms,
            "on_offer": self.arms,
            "assigned_batches": self._assigned,
            "columns": self.kinds,
            "features": list(map(asdict, self._features)),
            "kept_rows": self.rows,
            "contexts": _listed(self._contexts),
            "ledger": _listed(self._ledger),
        }
        return stored.dump(document, FORMAT, VERSION, compact=True)

    def save(self, path: str | Path) -> None:
        """Write the campaign to a state file, which the commands `assign`, `learn` and `log` also open.

        Parameters
        ----------
        path
            The file. An earlier one is replaced only once the new one is complete.
        """
        write_outputs({Path(path): self.to_json().encode()})

    @classmethod
    def from_json(cls, text: str | bytes) -> "Campaign":
        """Rebuild a campaign.

        Parameters
        ----------
        text
            What `to_json` returned.
        """
        return stored.parse(text, FORMAT, VERSION, cls._build)

    @classmethod
    def load(cls, path: str | Path) -> "Campaign":
        """Open a campaign.

        Parameters
        ----------
        path
            A state file.
        """
        return stored.read(path, cls.from_json)

    @classmethod
    def _build(cls, document: stored.Document) -> "Campaign":
        campaign = cls(document["arms"], **document["settings"] | {"floor": None})
        campaign.offer(document["on_offer"])
        campaign.floor = document["settings"]["floor"]
        campaign.kinds, campaign._assigned = document["columns"], int(document["assigned_batches"])
        campaign._features = [Feature(**each) for each in document["features"]]
        campaign._ledger = pd.DataFrame(document["ledger"]).astype(COLUMNS)
        types = {
            name: float if document["columns"][name] == NUMBERS else object for name in document["contexts"]
        }
        campaign._contexts = pd.DataFrame(document["contexts"], range(document["kept_rows"])).astype(types)
        is_sound = campaign._ledger["arm"].isin(range(len(document["arms"]))).all()
        if not is_sound or campaign.rows > len(campaign._ledger):
            raise ValueError("ledger")
        return campaign

    def _check_settings(self) -> None:
        if self.policy not in SOUND:
            raise InputError(f"policy must be one of {', '.join(SOUND)}, not {self.policy!r}.")
        check_whole("seed", self.seed, 0)
        check_whole("keep", self.keep, 1, optional=True)
        checked_floor(self.floor, len(self.arms))

    @property
    def _kept(self) -> pd.DataFrame:
        return self._ledger.iloc[len(self._ledger) - self.rows :].reset_index(drop=True)

    def _forget(self) -> None:
        if self.keep is not None and self.rows > self.keep:
            self._contexts = self._contexts.iloc[-self.keep :].reset_index(drop=True)
            self._features = features_of(self._contexts)

    def _trained(self, seed: int) -> Policy:
        """The rows are shuffled, because a file may have been sorted by its rewards."""
        policy, order = (
            new_policy(self.policy, self._all_arms, seed),
            np.random.default_rng(0).permutation(self.rows),
        )
        kept = self._kept.iloc[order]
        arms = [self._all_arms[index] for index in kept["arm"].tolist()]
        return policy.update_many(
            encode(self._contexts, self._features)[order], arms, kept["reward"].tolist()
        )

    def _assign(self, source: Source) -> dict[str, Any]:
        """The columns to add."""
        self._check_settings()
        for name in ADDED:
            if source.table.matches(name):
                raise InputError(f"{source.table.source} already has a column '{name}'. Rename or delete it.")
        source.taken += source.table.matches("reward")
        kinds = source.kinds(self.exclude) if self.kinds is None else self.kinds
        frame = source.frame(kinds)
        self._forget()
        # The draws and the ids differ between tables even if the state is put back to an earlier copy.
        run = repr((self.seed, self._assigned, len(self._ledger), self.arms)).encode()
        digest = hashlib.sha256(run + context_hashes(frame).tobytes()).hexdigest()
        policy = self._trained(int(digest[-15:], 16))
        arms, propensities = policy.assign(encode(frame, self._features), self.arms, self.floor)
        self.kinds, self._assigned = kinds, self._assigned + 1
        ids = [f"b{self._assigned}-{digest[:8]}-{row}" for row in range(1, len(arms) + 1)]
        return dict(zip(ADDED, (arms, propensities, ids), strict=True))

    def _learn(self, source: Source, roles: Roles) -> Learnt:
        self._check_settings()
        choices = Choices.joined([Choices.read(source, roles, self.kinds)])
        plays, ledger = choices.plays, self._ledger
        settled = ~np.isnan(checked_rewards_or_pending(plays["reward"]))
        rows = plays.assign(arm=self._arm_indices(plays["arm"]), context=context_hashes(choices.contexts))
        rows = rows.assign(batch=ledger["batch"].to_numpy().max(initial=0) + 1)[settled].astype(COLUMNS)
        if self.kinds is None:
            contexts = Contexts.of(choices.contexts[settled], [])
            check_leaks(contexts.values, rows["reward"].to_numpy(), contexts.sources)

        named = ledger[ledger["id"] != ""]
        positions = pd.Index(named["id"]).get_indexer(pd.Index(rows["id"]))
        again, before = rows[positions >= 0], named.iloc[positions[positions >= 0]]
        for name in again["id"][again["arm"].to_numpy() != before["arm"].to_numpy()][:1]:
            raise clash(name)
        corrected = int((again["reward"].to_numpy() != before["reward"].to_numpy()).sum())
        new = rows[positions < 0]
        new = new[~unnamed_repeats(new, ledger)]

        ledger.loc[before.index, "reward"] = again["reward"].to_numpy()
        self.kinds = dict(choices.kinds)
        self._ledger = pd.concat([ledger, new[list(COLUMNS)]], ignore_index=True)
        frames = [self._contexts] * bool(self.rows) + [choices.contexts.loc[new.index]]
        self._contexts = pd.concat(frames, ignore_index=True)
        self._features = features_of(self._contexts)
        self._forget()
        pending = int(np.count_nonzero(~settled))
        return Learnt(len(new), source.rows - len(new) - corrected - pending, corrected, pending)

    def _arm_indices(self, names: "pd.Series[Any]") -> "pd.Series[Any]":
        indices = {label_key(arm): index for index, arm in enumerate(self._all_arms)}
        for name in names.unique():
            if label_key(name) not in indices:
                known = ", ".join(map(str, self._all_arms))
                raise InputError(f"The campaign has no arm '{name}'. It has {known}. --arms can add one.")
        return names.map({name: indices[label_key(name)] for name in names.unique()})

    def _choices(self) -> Choices:
        """The kept rows that have a propensity."""
        kept = self._kept
        judged = kept["propensity"].notna()
        if not judged.any():
            raise InputError("The campaign has learnt no row that has a propensity.")
        plays = kept.assign(arm=[self._all_arms[index] for index in kept["arm"]]).astype({"reward": float})
        headings: dict[str, str | None] = {name: name for name in ("arm", "reward", "propensity")}
        return Choices(self._contexts[judged], plays[judged], self.kinds or {}, headings)


def _listed(frame: pd.DataFrame) -> dict[str, list[Any]]:
    """The columns, with None for NaN."""
    cells = frame.astype(object).where(frame.notna(), None)
    return {str(name): column.tolist() for name, column in cells.items()}


def _warn(source: Source) -> None:
    for warning in source.warnings:
        logging.getLogger(__name__).warning("%s", warning)
