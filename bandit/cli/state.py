"""What `assign` and `learn` share: the campaign's options, and its state file."""

import argparse
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from bandit.catalogue import SOUND
from bandit.cli.options import whole
from ratingopt.errors import InputError, RatingOptError
from ratingopt.runtime.writing import write_outputs

if TYPE_CHECKING:
    from bandit.campaigns.campaign import Campaign

SETTINGS = ("policy", "seed", "floor", "keep")


def add_state(parser: argparse.ArgumentParser) -> None:
    """Add the state file and the campaign's options to `parser`."""
    parser.add_argument("state", type=Path, help="the campaign's file, as campaign.json; --arms starts one")
    group = parser.add_argument_group("The campaign (the state file remembers these)")
    group.add_argument("--arms", nargs="+", metavar="ARM", help="all that are on offer; any other is retired")
    group.add_argument("--policy", type=str.lower, choices=SOUND, help="(default: treemix)")
    group.add_argument("--floor", type=float, metavar="P", help="the least propensity (default: 0.1 / arms)")
    group.add_argument(
        "--keep",
        type=whole(1, 10**9),
        metavar="N",
        help="forget all but the latest N rows (default: keep all)",
    )
    group.add_argument("--seed", type=whole(0, 2**63), metavar="N", help="(default: 0)")


@dataclass(frozen=True)
class State:
    """A campaign, with the file that it came from."""

    campaign: "Campaign"
    path: Path
    stamp: tuple[int, int] | None  # of the file when it was read

    @classmethod
    def open(cls, options: argparse.Namespace) -> "State":
        """Return the campaign in the state file, or a new one, with `options` applied."""
        from bandit.campaigns.campaign import Campaign

        stamp = _stamp(options.state)
        if stamp is None and not options.arms:
            raise InputError(f"There is no campaign in {options.state}. To start one, give --arms.")
        campaign = Campaign.load(options.state) if stamp else Campaign(options.arms, exclude=options.exclude)
        if options.arms:
            before = campaign.arms
            campaign.offer(options.arms)
            for arm in before:
                if arm not in campaign.arms:
                    logging.getLogger(__name__).warning("The arm '%s' is now retired.", arm)
        for name in SETTINGS:
            if getattr(options, name) is not None:
                setattr(campaign, name, getattr(options, name))
        if campaign.kinds is not None and not set(options.exclude) <= set(campaign.exclude):
            raise InputError("The first table settled the context, so --exclude cannot change it now.")
        return cls(campaign, options.state, stamp)

    def save(self, others: Mapping[Path, bytes]) -> None:
        """Write the state file together with the files in `others`, unless another run has changed it."""
        content = self.campaign.to_json().encode()
        if _stamp(self.path) != self.stamp:
            raise RatingOptError(
                f"Another run changed {self.path}, so nothing was written. Run this one again."
            )
        write_outputs({self.path: content, **others})


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None
