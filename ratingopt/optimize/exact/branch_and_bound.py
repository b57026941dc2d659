"""The exact method: SCIP runs the tree over z, and the kernel's rigorous bounds prune it."""

import heapq
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pyomo.environ as pyo
from joblib import effective_n_jobs
from pyscipopt import SCIP_PARAMSETTING, SCIP_RESULT

from ratingopt.arrays import Indices
from ratingopt.model.classifier import Coefficients
from ratingopt.optimize.exact.cutting_planes import solve_cpa
from ratingopt.optimize.exact.edits import edits_beyond_selection
from ratingopt.optimize.exact.handler import TOLERANCE, Handler, callback
from ratingopt.optimize.exact.program import Program
from ratingopt.optimize.exact.tree import Node, Tree
from ratingopt.optimize.exact.values import values_of
from ratingopt.optimize.result import Result
from ratingopt.optimize.stopping import StopCondition
from ratingopt.settings import Settings

log = logging.getLogger(__name__)

# The nodes that SCIP will visit next are split together, in threads. Their number is fixed, so
# that the search is the same on any number of cores.
BATCH = 16
# With this share of the time left, the search pauses to bound its open nodes, in case it does not finish.
LAST_SHARE = 0.15
SECONDS_AFTER_CTRL_C = 2.0  # for the same
ROOT = 1  # SCIP's number for it
PARAMETERS = {
    "lp/solvefreq": -1,
    "conflict/enable": False,
    # Always the node with the least f, which raises the bound evenly.
    "nodeselection/estimate/maxplungedepth": 0,
    "nodeselection/estimate/bestnodefreq": 0,
}


def solve_exact(
    model: pyo.ConcreteModel, settings: Settings, stopping: StopCondition, start: Result | None = None
) -> Result:
    """Solve a model from `state_misdp` by branch and bound.

    The kernel's bounds are exact only while the edits concern z alone. After any other edit, and with
    explicit pairs, the bounds come from SCIP's LP and cutting planes, which is slower.

    Parameters
    ----------
    model : The model, with any edits.
    settings : Its `gap` and `jobs` are used.
    stopping : What stops the search early.
    start : A first incumbent, which is used if the model allows it.
    """
    program = Program(model)
    if edit := next(edits_beyond_selection(model, program), None):
        log.info(f"Proving by cutting planes, because of {edit}")
        return solve_cpa(model, settings, stopping, start)
    pool = ThreadPoolExecutor(effective_n_jobs(settings.jobs))
    with pool, closing(_Search(model, program, settings.gap, stopping, pool)) as search:
        return search.run(start)


class _Search(Handler):
    def __init__(
        self,
        model: pyo.ConcreteModel,
        program: Program,
        gap: float,
        stopping: StopCondition,
        pool: ThreadPoolExecutor,
    ) -> None:
        super().__init__(model, program, gap, stopping, priority=9_000_000)
        self.scip.setPresolve(SCIP_PARAMSETTING.OFF)
        self.scip.setHeuristics(SCIP_PARAMSETTING.OFF)
        self.scip.setParams(PARAMETERS)
        self._z = [self.variables[name] for name in self.z]
        self._tree = Tree(self.problem, self._size(), gap, stopping, pool)
        # By SCIP's node numbers: the open nodes, those not yet split, and the children of the rest.
        self._open: dict[int, Node] = {}
        self._unsplit: list[tuple[float, int]] = []
        self._children: dict[int, list[Node]] = {}
        self._closed_bound = np.inf  # the least over all nodes that are no longer open
        self._tightened_bound = 0.0  # for the whole problem
        self._tighten_at = LAST_SHARE * stopping.seconds_left
        self._stop: str | None = None

    def run(self, start: Result | None) -> Result:
        if start:
            self.offer(start.coefficients, start.coefficients.variables)
        self._open[ROOT] = self._tree.root(start.bound if start else 0.0, self.cutoff)
        self.optimize()
        return self.result(self._bound(), self.scip.getNNodes(), self._stop)

    @callback(SCIP_RESULT.CUTOFF)
    def consenfops(self, *_: object) -> int:
        number = self.scip.getCurrentNode().getNumber()
        node = self._as_propagated(number)
        self.stopping.show(self.objective, self._bound(), self.scip.getNNodes())
        if len(node.kept) > self._tree.size or self._settles(node):
            return SCIP_RESULT.CUTOFF
        if node.is_leaf:
            if self._allows(node.kept):
                self._closed_bound = min(self._closed_bound, node.solution.bound)
            return SCIP_RESULT.CUTOFF

        if self.stopping.seconds_left < self._tighten_at:
            self._tighten(node, self.stopping)
        children = self._split(number, node)
        if children is None:
            self._stop = self.stopping.status
            if self._stop == "interrupted":
                self._tighten(node, StopCondition(min(SECONDS_AFTER_CTRL_C, self.stopping.seconds_left)))
            self._closed_bound = min(self._closed_bound, node.solution.bound)
            self.scip.interruptSolve()
            return SCIP_RESULT.CUTOFF
        unsettled = [child for child in children if not self._settles(child)]
        for child in unsettled:
            self._branch(node, child)
        return SCIP_RESULT.BRANCHED if unsettled else SCIP_RESULT.CUTOFF

    def _size(self) -> int:
        """S, as the model has it now."""
        variables = self.program.variables
        free = {(name,): 1.0 for name in self.z if not variables[name].fixed}
        taken = sum(variables[name].value for name in self.z if variables[name].fixed)
        limits = [
            row.limit + taken for row in self.program.rows if not row.switch and dict(row.terms) == free
        ]
        return int(min([len(self.z), *limits]) + TOLERANCE)

    def _allows(self, chosen: Indices) -> bool:
        """Whether this choice of variables meets the constraints on z, which the zero model shows."""
        values = values_of(self.statement, Coefficients.zero(), chosen)
        rows = (row for row in self.program.rows if not row.switch and row.variables <= values.keys())
        return all(row.excess(values) <= TOLERANCE for row in rows)

    def _bound(self) -> float:
        return max(self._tightened_bound, min(self._closed_bound, self.scip.getDualbound()))

    def _tighten(self, current: Node, stopping: StopCondition) -> None:
        waiting = [self._open[each.getNumber()] for kind in self.scip.getOpenNodes() for each in kind]
        bound = self._tree.tightened_bound([current, *waiting], self.cutoff, stopping)
        self._tightened_bound = max(self._tightened_bound, min(bound, self._closed_bound))
        self._tighten_at = 0.0

    def _as_propagated(self, number: int) -> Node:
        """The node with the further fixings that SCIP has drawn from the constraints on z."""
        node = self._open.pop(number)
        z = [self.scip.getTransformedVar(each) for each in self._z]
        kept = np.flatnonzero([each.getLbLocal() > 0.5 for each in z])
        allowed = np.flatnonzero([each.getUbLocal() > 0.5 for each in z])
        if len(kept) == len(node.kept) and len(allowed) == len(node.solution.variables):
            return node
        self._children.pop(number, None)
        return Node(kept, self._tree.solve(allowed, node.solution, self.cutoff))

    def _settles(self, node: Node) -> bool:
        """Whether the node is closed by its bound, once its own model has been tried."""
        solution = node.solution
        if solution.objective < self.objective:
            chosen = np.union1d(node.kept, solution.used)
            if len(chosen) <= self._tree.size:
                self.offer(solution.coefficients, chosen)
        if solution.bound < self.cutoff:
            return False
        self._closed_bound = min(self._closed_bound, solution.bound)
        self._tree.closed.add(solution.variables)
        return True

    def _split(self, number: int, node: Node) -> list[Node] | None:
        if number not in self._children:
            batch = {number: node}
            while self._unsplit and len(batch) < BATCH:
                _, other = heapq.heappop(self._unsplit)
                if other in self._open and self._open[other].solution.bound < self.cutoff:
                    batch[other] = self._open[other]
            families = self._tree.split(list(batch.values()), self.cutoff)
            if families is None:
                return None
            self._children.update(zip(batch, families, strict=True))
        return self._children.pop(number)

    def _branch(self, parent: Node, child: Node) -> None:
        solution = child.solution
        branch = self.scip.createChild(0.0, solution.objective)
        for variable in child.kept[len(parent.kept) :]:
            self.scip.chgVarLbNode(branch, self._z[variable], 1.0)
        for variable in np.setdiff1d(parent.solution.variables, solution.variables):
            self.scip.chgVarUbNode(branch, self._z[variable], 0.0)
        self.scip.updateNodeLowerbound(branch, solution.bound)
        self._open[branch.getNumber()] = child
        if not child.is_leaf:
            heapq.heappush(self._unsplit, (solution.objective, branch.getNumber()))
