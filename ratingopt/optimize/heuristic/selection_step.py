"""Step 2 of HA: choose the variables by a MILP in (b, z, lambda), with Step 1's matrix B^ fixed.

    minimise    f(b, B)
    where       B_pq = lambda * B^_pq * z_p * z_q,   0 <= lambda <= delta
    subject to  (13) sum z <= S,   (14) z_p = 0 implies b_p = 0

Backward elimination settles the clear cases, and the MILP decides the close ones. Its objective is a
piecewise linear model of f, so each answer is checked against the true f.
"""

from typing import NamedTuple

import cvxpy as cp
import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.optimize.expansion import expand
from ratingopt.optimize.heuristic.loss_model import LossModel
from ratingopt.optimize.heuristic.solvers import Solvers
from ratingopt.optimize.kernel import Solution, Subproblem
from ratingopt.optimize.local.importance import REACH, drop_costs
from ratingopt.optimize.problem import Problem

DELTA = 2.0
# The MILP is free to choose among this many of elimination's last drops and of its weakest keeps.
CLOSE_CALLS = 4
# While the true f is this much worse than the loss model promised, the model is centred afresh.
MISJUDGEMENT = 0.05
MOST_ROUNDS = 3
WIDTH = 0.1  # of the loss model's smoothing


class _Answer(NamedTuple):
    variables: Indices
    theta: Floats
    objective: float  # the true f
    promised: float  # f by the loss model


def choose_variables(problem: Problem, path: list[Solution], size: int, solvers: Solvers) -> Indices:
    """The variables that Step 2 chooses.

    Parameters
    ----------
    problem : The table, the classifier, q and the rules.
    path : Step 1's solution, and then those of backward elimination down to at most `size` variables.
    size : S.
    solvers : What solves the MILP.
    """
    relaxed, narrow = path[0], path[-1]
    wide = next(step for step in path if problem.rules.allow(step.used, size + CLOSE_CALLS))
    if wide is narrow:
        return narrow.used
    strongest = narrow.used[np.argsort(-drop_costs(problem, narrow), kind="stable")]
    settled = strongest[: max(len(problem.rules.required), size - CLOSE_CALLS)]
    undecided = np.setdiff1d(wide.used, settled)
    part = Subproblem(problem, np.concatenate([undecided, settled]))
    centre = part.pack(wide.coefficients)
    milp = _Milp(part, part.pack(relaxed.coefficients), len(undecided), size, centre)

    answers = []
    for _ in range(MOST_ROUNDS):
        answers.append(milp.solve(centre, solvers))
        best = min(answers, key=lambda answer: answer.objective)
        if best.objective <= answers[-1].promised * (1 + MISJUDGEMENT):
            break
        centre = answers[-1].theta
    return best.variables


class _Milp:
    """The first `n` variables are undecided, with a z each. The settled ones share z = 1."""

    def __init__(self, part: Subproblem, hat: Floats, n: int, size: int, typical: Floats) -> None:
        k, linear = len(part.variables), part.n
        owners = part.owners()
        switches, blocks = _blocks(np.where(np.arange(len(hat)) < linear, 0, hat), np.minimum(owners, n), n)
        # A trust region for the loss model, not a proof: b and the margin get the same room as B^.
        largest_b, largest_margin = DELTA * np.abs(typical).sum(), DELTA * part.margin(typical)

        b, lam = cp.Variable(linear), cp.Variable(bounds=[0, DELTA])
        z = cp.hstack([cp.Variable(n, boolean=True), 1.0])[np.minimum(np.arange(k + 1), n)]
        lam_zz = cp.Variable(len(switches), nonneg=True)  # lambda * z_p * z_q for each block of B^
        z_p, z_q = z[switches[:, 0]], z[switches[:, 1]]
        margin = cp.Variable(bounds=[1, largest_margin])
        t = part.weights[:linear] @ cp.abs(b) + (part.weights @ np.abs(blocks)) @ lam_zz
        self._constraints = [
            cp.sum(z[:k]) <= size,  # (13)
            cp.abs(b) <= largest_b * z[owners[:linear, 0]],  # (14)
            lam_zz <= DELTA * z_p,
            lam_zz <= DELTA * z_q,
            lam_zz <= lam,
            lam_zz >= lam - DELTA * (2 - z_p - z_q),
            margin >= 1 + abs(part.problem.q) * t,
        ]
        slopes, swings = part.direction_matrices()
        if len(slopes):
            curves = slopes @ blocks - swings @ np.abs(blocks)
            self._constraints.append(slopes[:, :linear] @ b + curves @ lam_zz >= 0)
        self._part, self._z, self._margin = part, z[:k], margin
        # theta = basis @ unknowns
        self._basis, self._unknowns = (
            np.column_stack([np.eye(len(hat), linear), blocks]),
            cp.hstack([b, lam_zz]),
        )

    def solve(self, centre: Floats, solvers: Solvers) -> _Answer:
        """With the loss model centred at `centre`."""
        part, margin = self._part, self._part.margin(centre)
        involved = np.flatnonzero(self._basis.any(axis=1) | (centre != 0))
        loss = LossModel(expand(part, centre / margin, involved, WIDTH, REACH), margin)
        f, tangents = loss.piecewise_linear(self._basis[involved], self._unknowns, self._margin)
        solvers.solve(cp.Problem(cp.Minimize(f), self._constraints + tangents))
        theta = self._basis @ self._unknowns.value
        return _Answer(
            part.variables[self._z.value > 0.5], theta, part.problem.objective(part.unpack(theta)), f.value
        )


def _blocks(entries: Floats, switches: Indices, n: int) -> tuple[Indices, Floats]:
    """B^ cut into the parts that the same two z switch on: each pair of z, and its part as a column."""
    # The settled variables' block stands even if it is empty, so that there is always one.
    pairs = np.unique(np.vstack([switches[entries != 0], [n, n]]), axis=0)
    return pairs, entries[:, None] * (switches[:, None] == pairs).all(axis=2)
