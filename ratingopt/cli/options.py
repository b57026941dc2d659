"""Settings as options."""

import argparse
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ratingopt.errors import long_option
from ratingopt.settings import DESCRIPTIONS, Settings, shown_default
from ratingopt.settings.description import Description


def add_settings(
    parser: argparse.ArgumentParser, without: Collection[str] = (), only: Collection[str] = DESCRIPTIONS
) -> None:
    """Add to `parser` an option for each setting that is in `only` and not in `without`."""
    wanted = {name: each for name, each in DESCRIPTIONS.items() if name in only and name not in without}
    groups = {
        title: parser.add_argument_group(title)
        for title in dict.fromkeys(each.group for each in wanted.values())
    }
    for name, each in wanted.items():
        add = partial(groups[each.group].add_argument, dest=name, default=argparse.SUPPRESS)
        if getattr(Settings, name) is True:
            add(long_option(name), action=argparse.BooleanOptionalAction, help=f"{each.note} (default: on)")
            continue
        default, note = shown_default(name), each.note.replace("%", "%%")  # argparse formats it
        add(
            *filter(None, (each.short, long_option(name))),
            action="append" if each.repeats else "store",
            nargs="+" if each.several else None,
            type=partial(read_value, each),
            metavar=each.metavar or f"{{{','.join(each.choices)}}}",
            help=note + "; may repeat" * each.repeats + (f" (default: {default})" if default else ""),
        )


def settings_from(
    options: argparse.Namespace,
    sheet_may_set: Collection[str] = DESCRIPTIONS,
    defaults: Mapping[str, Any] | None = None,
) -> Settings:
    """Return the settings in `options`, then in the sheets of `options.input`, then in `defaults`.

    The first of these to give a setting wins. The sheets may give only those in `sheet_may_set`.
    """
    given = {name: _frozen(value) for name, value in vars(options).items() if name in DESCRIPTIONS}
    if "master_scale" in given:
        from ratingopt.tables.master_scale import read_master_scale

        given["master_scale"] = read_master_scale(given["master_scale"])
    if not getattr(options, "input", None):
        return Settings(**given)
    from ratingopt.tables.template.reading import settings_for

    return settings_for(options.input, given, sheet_may_set, defaults)


def files_read(options: argparse.Namespace) -> list[Path]:
    """Return the paths of the table and any master scale in `options`, which no output may replace."""
    return [getattr(options, name) for name in ("input", "master_scale") if hasattr(options, name)]


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def read_value(description: Description, text: str) -> object:
    """Return `text` as a value of the setting in `description`, or raise argparse's error."""
    try:
        return description.read(text)
    except ValueError as wanted:
        raise argparse.ArgumentTypeError(f"'{text}' is not {wanted}") from None
