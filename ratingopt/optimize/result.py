"""What a fit returns."""

from dataclasses import dataclass

from ratingopt.model.classifier import Coefficients
from ratingopt.optimize.kernel import SMALLEST_SCALE, Solution

KERNEL = "kernel"  # its name among the solvers


def cutoff_for(objective: float, gap: float) -> float:
    """The least bound that is within `gap` of the objective."""
    return objective - gap * max(abs(objective), SMALLEST_SCALE)


def relative_gap(objective: float, bound: float) -> float:
    """How far the `objective` lies above the `bound`, relatively."""
    return max(0.0, objective - bound) / max(abs(objective), SMALLEST_SCALE)


@dataclass(frozen=True, eq=False)
class Result:
    """A fitted model, with what is proved about it."""

    coefficients: Coefficients
    objective: float  # f, recomputed from the coefficients
    bound: float  # no model on at most S variables has a lower f
    status: str  # "optimal" only when the bound proves it; else "heuristic", "time_limit" or "interrupted"
    solvers: tuple[str, ...]
    nodes: int | None = None  # of the search tree; the heuristics have none

    @classmethod
    def of_search(cls, best: Solution, bound: float, gap: float, solvers: tuple[str, ...]) -> "Result":
        """The result of a heuristic, which is called optimal only if `bound` is within `gap` of `best`."""
        bound = min(bound, best.objective)
        status = "optimal" if relative_gap(best.objective, bound) <= gap else "heuristic"
        return cls(best.coefficients.on(best.used), best.objective, bound, status, solvers)

    @property
    def gap(self) -> float:
        """How far f may lie above the least f, relatively."""
        return relative_gap(self.objective, self.bound)
