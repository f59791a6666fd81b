"""The time of a sweep over 21 lambdas, beside glassoFast, gglasso and scikit-learn."""

import contextlib
import io
import multiprocessing
import subprocess
import time
import warnings
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import linalg

from benchmarks.common import seconds, wu2016
from embryomap.arrays import Floats
from embryomap.network.glasso import Solution, solve_path
from embryomap.settings import NetworkSettings

LAMBDAS = np.linspace(1, 0.5, 21).round(3).tolist()
CHECKED = (0.9, 0.7, 0.6, 0.5)
"""Optimality takes a dense inverse, so it is measured at these lambdas."""
TOLERANCES = (NetworkSettings.tolerance, 0.01)  # The default, and the loosest that is allowed.
PAPER_GENES = 3258
PEER_SECONDS = 20
"""gglasso and scikit-learn get this long for the whole sweep."""


def run(data: Path) -> Iterator[str]:
    values = wu2016(data).values
    list(solve_path(_kernel(values[:600]), [0.5], tolerance=1e-9))  # Compiles the solver.
    kernels = {
        "wu2016": _kernel(values),
        "3,258 synthetic genes": _kernel(_more_genes(values)),
    }
    for name, kernel in kernels.items():
        best = np.inf
        for start in ("warm", "cold"):
            taken, violation = _glasso_fast(kernel, start, give_up_after=best)
            best = min(best, taken)
            outcome = (
                "stopped, being the slower" if np.isnan(violation) else f"violation {violation:.1e}"
            )
            yield f"{name}: glassoFast {start} {taken:.1f} s, {outcome}"
        for tolerance in TOLERANCES:
            ours, violation = _our_sweep(kernel, tolerance)
            yield (
                f"{name}: at a tolerance of {tolerance}, ours {ours:.1f} s, violation "
                f"{violation:.1e}: {best / ours:.1f}x the speed of the better of the two"
            )
        for peer in (_gglasso, _scikit_learn):
            yield f"{name}: {peer.__name__.strip('_')} {_within_patience(peer, kernel)}"


def _our_sweep(kernel: Floats, tolerance: float) -> tuple[float, float]:
    solutions: list[Solution] = []
    taken = seconds(lambda: solutions.extend(solve_path(kernel, LAMBDAS, tolerance=tolerance)))
    checked = [one for one in solutions if one.penalty in CHECKED]
    return taken, max(_violation(kernel, one.precision.toarray(), one.penalty) for one in checked)


def _kernel(values: Floats) -> Floats:
    return np.asarray(np.corrcoef(values))


def _more_genes(values: Floats) -> Floats:
    """Return synthetic genes, each a real pattern mixed with some of another and with noise."""
    rng = np.random.default_rng(0)
    first, second = (values[rng.integers(len(values), size=PAPER_GENES)] for _ in range(2))
    mixed = first + rng.uniform(0, 0.5, (PAPER_GENES, 1)) * second
    return np.asarray(
        mixed + 0.4 * mixed.std(axis=1, keepdims=True) * rng.standard_normal(mixed.shape)
    )


def _violation(kernel: Floats, precision: Floats, penalty: float) -> float:
    gap = linalg.inv(precision) - kernel
    on_edges = np.abs(gap - penalty * np.sign(precision))
    return float(np.where(precision != 0, on_edges, np.abs(gap) - penalty).max())


def _glasso_fast(kernel: Floats, start: str, give_up_after: float) -> tuple[float, float]:
    with TemporaryDirectory() as folder:
        kernel.tofile(path := f"{folder}/kernel")
        command = [
            "Rscript",
            str(Path(__file__).with_name("glasso_fast.R")),
            path,
            str(len(kernel)),
            start,
        ]
        total = 0.0
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as peer:
            for line in peer.stdout or ():
                if (total := total + float(line.split()[1])) > give_up_after:
                    peer.kill()
                    return total, np.nan
        solutions = {p: np.fromfile(f"{path}.{p}").reshape(kernel.shape) for p in CHECKED}
        return total, max(_violation(kernel, precision, p) for p, precision in solutions.items())


# These two leave the diagonal unpenalised. Adding lambda to the kernel's gives them our problem.
def _gglasso(kernel: Floats, penalty: float) -> None:
    from gglasso.solver.single_admm_solver import block_SGL

    identity = np.eye(len(kernel))
    block_SGL(kernel + penalty * identity, penalty, identity)


def _scikit_learn(kernel: Floats, penalty: float) -> None:
    from sklearn.covariance import graphical_lasso

    graphical_lasso(kernel + penalty * np.eye(len(kernel)), penalty)


def _within_patience(peer: Callable[[Floats, float], None], kernel: Floats) -> str:
    receiver, sender = multiprocessing.Pipe(duplex=False)
    worker = multiprocessing.Process(target=_sweep_with, args=(peer, kernel, sender))
    worker.start()
    started, done = time.perf_counter(), 0
    while done < len(LAMBDAS) and receiver.poll(
        max(PEER_SECONDS + started - time.perf_counter(), 0)
    ):
        done = receiver.recv()
    worker.kill()
    return f"finished {done} of {len(LAMBDAS)} lambdas in {time.perf_counter() - started:.0f} s"


def _sweep_with(peer: Callable[[Floats, float], None], kernel: Floats, sender: Connection) -> None:
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        for done, penalty in enumerate(LAMBDAS, 1):
            peer(kernel, penalty)
            sender.send(done)
