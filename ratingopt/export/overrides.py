"""The Calculator's steps from a grade, its notches and its cap to a final grade."""

from dataclasses import dataclass

from ratingopt.dataset.column_spec import ColumnSpec
from ratingopt.dataset.ratings import GRADES
from ratingopt.export.terms import Constant, Input, Key, Step, Term, any_blank, call, case
from ratingopt.model.overrides import Ladder
from ratingopt.model.rating_model import RatingModel
from ratingopt.tables.review_columns import MOST_NOTCHES

BAD_NOTCHES = f"Notches must be whole, up to {MOST_NOTCHES}"
BAD_CAP = "The cap is not on the scale"
NO_CAP = ("NR", "WR", "WD", "Not rated", "Unrated", "Withdrawn")
MOODYS = (
    "Aaa",
    *(letters + digit for letters in ("Aa", "A", "Baa", "Ba", "B", "Caa") for digit in "123"),
    *("Ca", "C", "D"),
)


@dataclass(frozen=True)
class LadderTable:
    """The ladder as a table on a sheet, best first."""

    grades: tuple[str, ...]  # the ladder's, and then any that a cap or the model gives but no notch reaches
    rungs: list[int | None]  # each grade's position among those that notches step along
    aliases: tuple[str, ...]  # another spelling of each grade, or none at all
    lowest_cap: int  # a position in `grades`

    @classmethod
    def of(cls, model: RatingModel) -> "LadderTable":
        """Return the table for the ladder of `model`."""
        ladder, scale = Ladder.of(model), model.scale
        whole = model.schema.grades if model.schema.is_ratings else [each.name for each in scale.master]
        grades = tuple(dict.fromkeys([*ladder.names, *whole, *scale.names]))
        rungs = {index: position for position, index in enumerate(ladder.rungs.tolist(), start=1)}
        aliases = MOODYS if grades == GRADES else ()
        return cls(grades, list(map(rungs.get, range(len(grades)))), aliases, len(ladder.names))


def final_grade(table: LadderTable, grade: Step, notches: Input, cap: Input) -> Step:
    """Return the step that moves `grade` along `table` by `notches` and then applies `cap`.

    It gives what `model.overrides.final_grades` gives, or words that say which input cannot be read.
    """
    spec, count = ColumnSpec(NO_CAP, table.grades), len(table.grades)
    grades, rungs = Constant(Key("ladder"), spec), Constant(Key("rungs"), table.rungs)
    start = Step(
        "Rank of the grade", call("level", Step("Grade tidied", call("tidy", grade), "text"), grades)
    )
    typed = Step("Cap tidied", call("tidy", cap), "text")
    found: Term = Step("Cap found", call("level", typed, grades))
    if table.aliases:
        aliases = Constant(Key("aliases"), ColumnSpec(NO_CAP, table.aliases))
        found = call("min", found, call("level", typed, aliases))
    limit = Step("Rank of the cap", found)

    words = Step("Notches tidied", call("tidy", notches), "text")
    is_blank = call("level", words, grades).equals(count + 2)
    number = Step("Notches as a number", call("number", notches))
    moves = Step(
        "Notches used",
        case(
            (any_blank(number), case((is_blank, 0), otherwise=None)),
            (call("abs", number) > MOST_NOTCHES, None),
            (call("whole", number), number),
            otherwise=None,
        ),
    )
    moved = call("position", call("clip", call("entry", rungs, start) - moves, _known(rungs)), rungs)
    notched = case((start > table.lowest_cap, start), otherwise=moved)
    capped = call("max", notched, case((limit > count, 1), otherwise=call("min", limit, table.lowest_cap)))
    final = case(
        (any_blank(grade), None),
        (any_blank(moves), BAD_NOTCHES),
        (limit.equals(count + 1), BAD_CAP),
        otherwise=call("entry", Constant(Key("ladder grades"), table.grades), capped),
    )
    return Step("Final grade", final, "text")


def _known(numbers: Constant) -> Constant:
    """The same cells, less the empty ones, which a spreadsheet's MIN and MAX pass over."""
    return Constant(numbers.key, [each for each in numbers.value if each is not None])
