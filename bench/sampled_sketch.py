"""The method of sampled columns in plain NumPy and SciPy, as a baseline and as an independent score."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special, stats

Array = NDArray[Any]
Random = np.random.Generator


class Decays:
    """y_t ~ normal(mean_i r_i^t, sigma) at 26 times, with each r_i in [0, 1]."""

    def __init__(self, d: int, sigma: float = 0.1) -> None:
        self.low, self.high, self.sigma, self.t = np.zeros(d), np.ones(d), sigma, np.linspace(1, 5, 26)

    def natural(self, theta: Array) -> Array:
        return np.asarray((theta[:, :, None] ** self.t).mean(1) / self.sigma)

    def pull_back(self, theta: Array, slope: Array) -> Array:
        return np.asarray(
            np.einsum("kdt,kt->kd", self.t * theta[:, :, None] ** (self.t - 1), slope) / theta.shape[1] / self.sigma
        )

    def log_partition(self, eta: Array) -> Array:
        return np.asarray(0.5 * (eta**2).sum(1))

    def draw(self, eta: Array, uniforms: Array) -> Array:
        axes = np.linalg.eigh(np.cov(eta.T))[1].T[::-1]  # The widest get Sobol's first, evenest coordinates.
        return np.asarray(eta + special.ndtri(uniforms) @ axes)


class Logistic:
    """y_i ~ bernoulli(inv_logit(x_i . beta)) for 40 fixed x_i, with each beta in [-2, 2]."""

    def __init__(self, d: int) -> None:
        self.low, self.high = np.full(d, -2.0), np.full(d, 2.0)
        self.x = np.cos(np.outer(np.linspace(0, np.pi, 40), np.arange(d)))

    def natural(self, theta: Array) -> Array:
        return np.asarray(theta @ self.x.T)

    def pull_back(self, theta: Array, slope: Array) -> Array:
        return np.asarray(slope @ self.x)

    def log_partition(self, eta: Array) -> Array:
        return np.asarray(np.logaddexp(0, eta).sum(1))

    def draw(self, eta: Array, uniforms: Array) -> Array:
        return np.asarray((uniforms < special.expit(eta)).astype(float))


Model = Decays | Logistic


class Columns:
    """`each` data sets from every one of `theta`."""

    def __init__(self, model: Model, theta: Array, each: int, rng: Random) -> None:
        self.model, eta = model, model.natural(theta)
        uniforms = np.concatenate([stats.qmc.Sobol(eta.shape[1], seed=rng).random(each) for _ in theta])
        self.data = model.draw(np.repeat(eta, each, 0), uniforms.clip(1e-12, 1 - 1e-12))
        self.log_proposal = special.logsumexp(eta @ self.data.T - model.log_partition(eta)[:, None], axis=0)

    def rows(self, theta: Array) -> tuple[Array, Array]:
        log_p = self.model.natural(theta) @ self.data.T - self.log_proposal
        log_p -= log_p.max(1, keepdims=True)
        p = np.exp(log_p)
        total = p.sum(1, keepdims=True)
        return p / total, log_p - np.log(total)

    def scores(self, theta: Array, log_m: Array | None = None, w: Array | None = None) -> tuple[Array, Array]:
        """R and its gradient in theta, against the marginal `log_m` or that of the weights `w`."""
        p, log_p = self.rows(theta)
        log_ratio = log_p - (np.log(w @ p + 1e-300) if log_m is None else log_m)
        r = (p * log_ratio).sum(1)
        return r, self.model.pull_back(theta, (p * (log_ratio - r[:, None])) @ self.data)


def ascend(
    objective: Callable[[Array], tuple[float, Array]], start: Array, low: Array, high: Array, steps: int
) -> Array:
    bounds = optimize.Bounds(low.ravel(), high.ravel())
    return np.asarray(
        optimize.minimize(
            objective, start.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": steps}
        ).x
    )


def box(model: Model, theta: Array, reach: float) -> tuple[Array, Array]:
    width = reach * (model.high - model.low)
    return np.maximum(theta - width, model.low), np.minimum(theta + width, model.high)


def move(columns: Columns, theta: Array, w: Array, steps: int) -> tuple[Array, Array]:
    """Places and weights together. Scaling a place by the root of its weight evens out the curvature."""
    scale = 5 * np.sqrt(w + 0.1 / len(w))[:, None]

    def objective(z: Array) -> tuple[float, Array]:
        places, roots = z[: theta.size].reshape(theta.shape) / scale, z[theta.size :]
        weights = roots**2 / (roots @ roots)
        r, slope = columns.scores(places, w=weights)
        by_root = 2 * roots * (r - weights @ r) / (roots @ roots)
        return -weights @ r, -np.append(weights[:, None] * slope / scale, by_root)

    low, high = box(columns.model, theta, 0.15)
    z = ascend(
        objective,
        np.append(theta * scale, np.sqrt(w)),
        np.append(low * scale, 0 * w),
        np.append(high * scale, 0 * w + 2),
        steps,
    )
    roots = z[theta.size :]
    return (z[: theta.size].reshape(theta.shape) / scale).clip(low, high), roots**2 / (roots @ roots)


def summits(columns: Columns, theta: Array, w: Array, starts: Array) -> tuple[Array, Array]:
    log_m = np.log(w @ columns.rows(theta)[0] + 1e-300)

    def objective(z: Array) -> tuple[float, Array]:
        r, slope = columns.scores(z.reshape(starts.shape), log_m)
        return -r.sum(), -slope.ravel()

    tops = ascend(objective, starts, *box(columns.model, starts, 0.15), 12).reshape(starts.shape)
    return tops, columns.scores(tops, log_m)[0]


def thin(model: Model, theta: Array, w: Array, apart: float) -> tuple[Array, Array]:
    """Merges atoms whose natural parameters are close, the heavier one first."""
    eta = model.natural(theta)
    kept: list[int] = []
    mass: list[float] = []
    for k in np.argsort(-w):
        distance = np.linalg.norm(eta[kept] - eta[k], axis=1)
        if kept and distance.min() < apart:
            mass[distance.argmin()] += w[k]
        elif w[k] > 1e-5:
            kept.append(k)
            mass.append(w[k])
    return theta[kept], np.array(mass) / sum(mass)


def edge_points(model: Model, count: int, rng: Random) -> Array:
    """Optimal atoms lie mostly on the domain's faces, and repeat coordinates, so the starts do too."""
    d, points = len(model.low), []
    for _ in range(count):
        levels = np.append([0, 1], rng.random(rng.integers(1, 4)))
        points.append(rng.choice(levels, d, p=rng.dirichlet(np.full(len(levels), 0.7))))
    return np.asarray(model.low + np.array(points) * (model.high - model.low))


def information(
    model: Model, theta: Array, w: Array, rng: Random, each: int = 256, repeats: int = 16
) -> tuple[float, float]:
    """The prior's information on fresh data, and its standard error."""
    eta, values = model.natural(theta), []
    for _ in range(repeats):
        data = Columns(model, theta, each, rng).data
        log_p = eta @ data.T - model.log_partition(eta)[:, None]
        own = log_p[np.repeat(np.arange(len(w)), each), np.arange(len(data))]
        values.append(w @ (own - special.logsumexp(log_p, axis=0, b=w[:, None])).reshape(len(w), each).mean(1))
    return float(np.mean(values)), float(np.std(values, ddof=1) / np.sqrt(repeats))


def solve(
    model: Model, schedule: Sequence[int] = (32, 32, 64, 64, 128, 128, 256, 512), seed: int = 0
) -> tuple[Array, Array]:
    rng = np.random.default_rng(seed)
    theta, w = thin(model, edge_points(model, 600, rng), np.ones(600), 1.5)
    w = np.full(len(w), 1 / len(w))
    for each in schedule:
        theta, w = thin(model, *move(Columns(model, theta, each, rng), theta, w, 40), 0.35)
        if each == schedule[-1]:
            break
        starts = edge_points(model, 100, rng)
        columns = Columns(model, np.vstack([theta, starts[:20]]), each, rng)
        tops, heights = summits(columns, theta, w, starts)
        gain = heights - w @ columns.scores(theta, w=w)[0]
        theta, w = thin(
            model, np.vstack([theta, tops[gain > 0]]), np.append(w, np.full((gain > 0).sum(), 0.02 / len(w))), 0.35
        )
    return theta, w
