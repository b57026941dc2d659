"""Step 2 of HA: choose the variables by a MILP in (b, z, lambda), with Step 1's matrix B^ fixed.

    minimise    f(b, B)
    where       B_pq = lambda * B^_pq * z_p * z_q,   0 <= lambda <= delta
    subject to  (13) sum z <= S,   (14) z_p = 0 implies b_p = 0

Backward elimination settles the clear cases, and the MILP decides the close ones.
"""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from ratingopt.arrays import Floats, Indices
from ratingopt.model.classifier import Coefficients
from ratingopt.optimize.expansion import expand
from ratingopt.optimize.heuristic.loss_model import LossModel
from ratingopt.optimize.heuristic.solvers import Solvers
from ratingopt.optimize.kernel import Solution, Subproblem, terms
from ratingopt.optimize.problem import Problem
from ratingopt.optimize.worth import REACH, drop_costs

DELTA = 2.0
# The MILP is free to choose among this many of elimination's last drops and of its weakest keeps.
CLOSE_CALLS = 4
WIDTH = 0.1  # of the loss model's smoothing


def choose_variables(problem: Problem, path: list[Solution], size: int, solvers: Solvers) -> Indices:
    """`path` runs from Step 1's solution through backward elimination to at most `size` variables."""
    relaxed, start = path[0], path[-1]
    wide = next(step for step in path if len(step.used) <= size + CLOSE_CALLS)
    strongest = start.used[np.argsort(-drop_costs(problem, start), kind="stable")]
    settled = strongest[: max(0, size - CLOSE_CALLS)]
    undecided = np.setdiff1d(np.union1d(wide.used, start.used), settled)
    part = Subproblem(problem, np.concatenate([undecided, settled]))
    k, n = len(part.variables), len(undecided)

    blocks = _Blocks.of(part, relaxed.coefficients, n)
    centre = part.pack(wide.coefficients)
    centre_margin = part.margin(centre)
    involved = np.flatnonzero(blocks.basis.any(axis=1) | (centre != 0))
    loss = LossModel(expand(part, centre / centre_margin, involved, WIDTH, REACH), centre_margin)
    # A trust region for the loss model, not a proof: b and the margin get the same room as B^.
    largest_b, largest_margin = DELTA * np.abs(centre).sum(), DELTA * centre_margin

    b, lam, margin = cp.Variable(k), cp.Variable(bounds=[0, DELTA]), cp.Variable(bounds=[1, largest_margin])
    z = cp.hstack([cp.Variable(n, boolean=True), 1.0])  # the last stands for all settled variables
    lam_zz = cp.Variable(len(blocks.first), nonneg=True)  # lambda * z_p * z_q for each block of B^
    z_p, z_q = z[blocks.first], z[blocks.second]
    t = part.weights[:k] @ cp.abs(b) + blocks.norms @ lam_zz
    f, tangents = loss.piecewise_linear(blocks.basis[involved], cp.hstack([b, lam_zz]), margin)
    constraints = [
        cp.sum(z[:n]) + len(settled) <= size,  # (13)
        cp.abs(b) <= largest_b * z[np.minimum(np.arange(k), n)],  # (14)
        lam_zz <= DELTA * z_p,
        lam_zz <= DELTA * z_q,
        lam_zz <= lam,
        lam_zz >= lam - DELTA * (2 - z_p - z_q),
        margin >= 1 + abs(problem.q) * t,
    ]
    solvers.solve(cp.Problem(cp.Minimize(f), constraints + tangents))
    return np.concatenate([undecided[np.asarray(z.value)[:n] > 0.5], settled])


@dataclass(frozen=True, eq=False)
class _Blocks:
    """B^ cut into the parts that the same two z switch on. The first block needs none."""

    first: Indices
    second: Indices
    basis: Floats  # theta = basis @ (b, then each block's multiple)
    norms: Floats  # each block's part of t

    @classmethod
    def of(cls, part: Subproblem, relaxed: Coefficients, n_undecided: int) -> "_Blocks":
        k, n = len(part.variables), n_undecided
        hat = part.pack(relaxed)
        hat[:k] = 0
        first, second = (np.minimum(factor[: len(hat)], n) for factor in terms.factors(k))
        pairs = np.array(
            [(n, n), *sorted(set(zip(first[hat != 0], second[hat != 0], strict=True)) - {(n, n)})]
        )
        blocks = hat[:, None] * ((first[:, None] == pairs[:, 0]) & (second[:, None] == pairs[:, 1]))
        basis = np.column_stack([np.eye(len(hat), k), blocks])
        return cls(pairs[:, 0], pairs[:, 1], basis, part.weights @ np.abs(blocks))
