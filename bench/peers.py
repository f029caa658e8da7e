"""Times pirp beside other solvers, on one thread, and prints a table. Run it through scripts/peers.

A run counts for a gap only if the prior that it returns has that gap, recomputed on the full matrix. Each peer
gets its best tolerance in hindsight, and is not charged for building its problem. pirp is charged for its whole call.
"""

import argparse
import math
import multiprocessing
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection

import cvxpy
import numpy as np
import qics
import qif
from certify import true_gap
from dit.algorithms.channelcapacity import channel_capacity
from scipy import sparse, special
from workloads import HELD_OUT, TUNED, Array, Channel

import pirp

GAPS = (1e-6, 1e-9)
Solver = Callable[[Array, float], tuple[Array, float]]


def timed(solve: Callable[[], Array]) -> tuple[Array, float]:
    start = time.process_time()
    return solve(), time.process_time() - start


def conic_data(p: Array) -> tuple[Array, sparse.csr_matrix]:
    kept = np.where(p < 1e-16, 0, p)
    return special.xlogy(p, p).sum(1), sparse.csr_matrix(kept[:, kept.any(0)].T)


def through_cvxpy(solver: str, settings: tuple[str, ...], p: Array, tol: float) -> tuple[Array, float]:
    h, transposed = conic_data(p)
    w, m = cvxpy.Variable(len(p), nonneg=True), cvxpy.Variable(transposed.shape[0])
    objective = cvxpy.Maximize(h @ w + cvxpy.sum(cvxpy.entr(m)))
    problem = cvxpy.Problem(objective, [m == transposed @ w, cvxpy.sum(w) == 1])
    options = dict.fromkeys(settings, tol)
    data, chain, inverse = problem.get_problem_data(solver, solver_opts=options)
    start = time.process_time()
    solution = chain.solve_via_data(problem, data, solver_opts=options)
    seconds = time.process_time() - start
    problem.unpack_results(solution, chain, inverse)
    return np.asarray(w.value, float), seconds


def through_qics(p: Array, tol: float) -> tuple[Array, float]:
    h, transposed = conic_data(p)
    outputs, inputs = transposed.shape
    # The variables are w, then the entropy cone's (t, u, m).
    blocks = [
        [np.ones((1, inputs)), np.zeros((1, 1)), None, None],
        [None, None, np.ones((1, 1)), None],
        [transposed, None, None, -sparse.eye(outputs)],
    ]
    model = qics.Model(
        c=np.concatenate([-h, [1], np.zeros(1 + outputs)])[:, None],
        A=sparse.bmat(blocks, format="csr"),
        b=np.concatenate([[1, 1], np.zeros(outputs)])[:, None],
        cones=[qics.cones.NonNegOrthant(inputs), qics.cones.ClassEntr(outputs)],
    )
    return timed(lambda: qics.Solver(model, tol_gap=tol, tol_feas=tol, verbose=0).solve()["x_opt"][:inputs, 0])


def blahut_arimoto(p: Array, tol: float) -> tuple[Array, float]:
    def iterate() -> Array:
        h, w = special.xlogy(p, p).sum(1), np.full(len(p), 1 / len(p))
        while True:
            r = h - p @ np.log(w @ p + 1e-300)
            if r.max() - w @ r < 0.99 * tol:
                return w
            w = w * np.exp(r - r.max()) + 1e-100
            w /= w.sum()

    return timed(iterate)


CONIC_TOLERANCES = (1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12)
PEERS: dict[str, tuple[Solver, tuple[float, ...]]] = {
    "ECOS": (partial(through_cvxpy, "ECOS", ("abstol", "reltol", "feastol")), CONIC_TOLERANCES),
    "QICS": (through_qics, CONIC_TOLERANCES),
    "NumPy Blahut-Arimoto": (blahut_arimoto, GAPS),
    "SCS": (partial(through_cvxpy, "SCS", ("eps_abs", "eps_rel")), CONIC_TOLERANCES),
    "Clarabel": (partial(through_cvxpy, "CLARABEL", ("tol_gap_abs", "tol_gap_rel", "tol_feas")), CONIC_TOLERANCES),
    "qif": (lambda p, tol: timed(lambda: qif.measure.shannon.add_capacity(p, tol, 0)[1]), GAPS),
    "dit": (lambda p, tol: timed(lambda: channel_capacity(p, rtol=tol, atol=tol)[1]), (1e-12, 1e-15)),
}


def report_run(solver: Solver, p: Array, tol: float, pipe: Connection) -> None:
    warnings.simplefilter("ignore")
    try:
        weights, seconds = solver(p, tol)
        pipe.send((true_gap(p, np.ravel(weights)), seconds))
    except Exception as error:
        print(f"    failed: {error!r:.100}", file=sys.stderr)
        pipe.send((math.inf, 0))


def run_peer(solver: Solver, p: Array, tol: float, limit: float) -> tuple[float, float] | None:
    """The true gap and the seconds, or None past the limit."""
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=report_run, args=(solver, p, tol, theirs))
    child.start()
    found = ours.recv() if ours.poll(limit) else None
    child.kill()
    child.join()
    return found


def best_peers(p: Array, limit: float) -> dict[float, tuple[float, str]]:
    best = dict.fromkeys(GAPS, (math.inf, ""))
    for name, (solver, tolerances) in PEERS.items():
        for tol in tolerances:
            # A run slower than the best to the tightest gap can win nothing. The rest is for building its problem.
            found = run_peer(solver, p, tol, min(limit, 1.2 * best[min(GAPS)][0]) + 0.3 + 1e-6 * p.size)
            print(f"  {name} at {tol:g}: (gap, seconds) = {found}", file=sys.stderr)
            if found is None:
                break
            best |= {gap: min(best[gap], (found[1], name)) for gap in GAPS if found[0] <= gap}
            if found[0] <= min(GAPS):
                break
    return best


def time_pirp(channel: Channel, gap: float) -> float:
    p, groups = channel
    runs = [timed(lambda: pirp.capacity(p, groups=groups, tol=gap, threads=1, device="cpu").weights) for _ in range(9)]
    if true_gap(p, runs[0][0], groups) > gap:
        sys.exit("pirp missed the gap")
    return statistics.median(seconds for _, seconds in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    workloads = TUNED | HELD_OUT
    parser.add_argument("names", nargs="*", default=list(workloads))
    parser.add_argument("--limit", type=float, default=30, help="seconds for one run of a peer; 0 skips the peers")
    arguments = parser.parse_args()
    through_qics(np.eye(2) * 0.8 + 0.1, 1e-6)  # It compiles itself on first use.
    print("| Workload | Size | Gap | pirp | Best peer | Ratio |\n|---|---|---|---|---|---|")
    ratios = []
    for name in arguments.names:
        channel = p, groups = workloads[name]()
        # No peer maximises a conditional information.
        peers = best_peers(p, arguments.limit) if groups is None and arguments.limit > 0 else {}
        for gap in GAPS:
            ours = time_pirp(channel, gap)
            theirs, peer = peers.get(gap, (math.nan, ""))
            rival = " | "
            if peer:
                ratios.append(theirs / ours)
                rival = f"{peer} {theirs:.2g} s | {theirs / ours:.0f}×"
            elif peers:
                rival = f"none in {arguments.limit:g} s | over {arguments.limit / ours:.0f}×"
            print(f"| {name} | {len(p)}×{p.shape[1]} | {gap:.0e} | {ours * 1e3:.1f} ms | {rival} |", flush=True)
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"\nWhere a peer finished: geometric mean {mean:.0f}×, least {min(ratios):.0f}×")


if __name__ == "__main__":
    main()
