"""The exact method: SCIP runs the tree over z, and the kernel's rigorous bounds prune it."""

import heapq
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pyomo.environ as pyo
from joblib import effective_n_jobs
from pyscipopt import SCIP_PARAMSETTING, SCIP_RESULT

from ratingopt.errors import InputError
from ratingopt.optimize.exact.handler import Handler, callback
from ratingopt.optimize.exact.tree import Node, Tree
from ratingopt.optimize.result import Result
from ratingopt.optimize.watch import Watch
from ratingopt.settings import Settings

# The nodes that SCIP will visit next are split together, in threads. Their number is fixed, so
# that the search is the same on any number of cores.
BATCH = 32
ROOT = 1  # SCIP's number for it
PARAMETERS = {
    "lp/solvefreq": -1,
    "conflict/enable": False,
    # Always the node with the least f, which raises the bound evenly.
    "nodeselection/estimate/maxplungedepth": 0,
    "nodeselection/estimate/bestnodefreq": 0,
}


def solve_exact(
    statement: pyo.ConcreteModel, settings: Settings, watch: Watch, start: Result | None = None
) -> Result:
    """The best model that the statement allows. `start` is the first incumbent, if it allows that."""
    pool = ThreadPoolExecutor(effective_n_jobs(settings.jobs))
    with pool, closing(_Search(statement, settings.gap, watch, pool)) as search:
        return search.run(start)


class _Search(Handler):
    def __init__(
        self, statement: pyo.ConcreteModel, gap: float, watch: Watch, pool: ThreadPoolExecutor
    ) -> None:
        super().__init__(statement, gap, watch, priority=9_000_000)
        self.scip.setPresolve(SCIP_PARAMSETTING.OFF)
        self.scip.setHeuristics(SCIP_PARAMSETTING.OFF)
        self.scip.setParams(PARAMETERS)
        self._pool = pool
        self._z = [self.twins[z] for z in statement.z.values()]
        self._tree = Tree(self.problem, self._size(), gap, watch)
        # By SCIP's node numbers: the open nodes, those not yet split, and the children of the rest.
        self._open: dict[int, Node] = {}
        self._unsplit: list[tuple[float, int]] = []
        self._children: dict[int, list[Node] | None] = {}
        self._closed_bound = np.inf  # the least over all nodes that are no longer open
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
        self.watch.show(self.objective, self._bound(), self.scip.getNNodes())
        if self._settles(node):
            return SCIP_RESULT.CUTOFF
        if node.is_leaf:
            if node.solution.objective < self.objective - 1e-9:  # and yet SCIP refused it
                raise InputError("The exact method takes extra constraints on z only. CPA takes any.")
            self._closed_bound = min(self._closed_bound, node.solution.bound)
            return SCIP_RESULT.CUTOFF

        children = self._split(number, node)
        if children is None:
            self._stop = self.watch.stop
            self._closed_bound = min(self._closed_bound, node.solution.bound)
            self.scip.interruptSolve()
            return SCIP_RESULT.CUTOFF
        unsettled = [child for child in children if not self._settles(child)]
        for child in unsettled:
            self._branch(node, child)
        return SCIP_RESULT.BRANCHED if unsettled else SCIP_RESULT.CUTOFF

    def _size(self) -> int:
        """S, as the model has it now."""
        free = {id(z) for z in self.statement.z.values() if not z.fixed}
        limits = [
            row.limit + sum(z.value for z in self.statement.z.values() if z.fixed)
            for row in self.translation.rows
            if row.switch is None and set(map(id, row.variables)) == free and set(row.coefficients) == {1}
        ]
        return int(min([len(self._z), *limits]))

    def _bound(self) -> float:
        return min(self._closed_bound, self.scip.getDualbound())

    def _as_propagated(self, number: int) -> Node:
        """The node with the further fixings that SCIP has drawn from the constraints on z."""
        node = self._open.pop(number)
        z = [self.scip.getTransformedVar(twin) for twin in self._z]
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
            if self.problem.rules.allow(chosen, self._tree.size):
                self.offer(solution.coefficients, chosen)
        if solution.bound < self.cutoff:
            return False
        self._closed_bound = min(self._closed_bound, solution.bound)
        self._tree.remember(node)
        return True

    def _split(self, number: int, node: Node) -> list[Node] | None:
        if number not in self._children:
            batch = {number: node}
            while self._unsplit and len(batch) < BATCH:
                _, other = heapq.heappop(self._unsplit)
                if other in self._open and self._open[other].solution.bound < self.cutoff:
                    batch[other] = self._open[other]
            cutoff = self.cutoff
            families = self._pool.map(lambda each: self._tree.split(each, cutoff), batch.values())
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
