"""Independent formulas for one linear system, and random plants with their data."""

import numpy as np
from scipy.optimize import linprog

import setmember as sm


def radius(theta, layout):
    states = theta[:, : layout.outputs * max(layout.lags, 1)]
    shift = np.eye(states.shape[1] - len(theta), states.shape[1])
    return np.abs(np.linalg.eigvals(np.vstack([states, shift]))).max()


def response(theta, layout, omega):
    """The transfer matrix at one frequency, term by term from the recursion."""
    z, d, m = np.exp(1j * omega), layout.outputs, layout.inputs
    A, B = np.split(theta[:, : d * layout.lags + m * layout.input_lags], [d * layout.lags], axis=1)
    left = z * np.eye(d) - sum(A[:, k * d : (k + 1) * d] * z**-k for k in range(layout.lags))
    right = sum(B[:, k * m : (k + 1) * m] * z**-k for k in range(layout.input_lags))
    scale = np.abs(left).max(axis=1, keepdims=True)
    return np.linalg.solve(left / scale, right / scale * z ** -np.array(layout.delays))


def closed_loop(theta, layout, gain):
    """The step of the closed loop, built from the names of the gain's states alone."""
    states = dict(zip(gain.states, np.eye(len(gain.states)), strict=True))
    signals = states | dict(zip(layout.input_labels, gain.K, strict=True))
    regressors = layout.column_labels[: layout.regressors - layout.offset]
    following = theta[:, : len(regressors)] @ [signals[name] for name in regressors]
    rows = list(following)
    for name in gain.states[len(theta) :]:
        if name.startswith("sum of "):
            rows.append(signals[name] + signals[name.removeprefix("sum of ")])
        else:
            signal, age = name.removesuffix("]").split("[t-")
            rows.append(signals[signal if age == "1" else f"{signal}[t-{int(age) - 1}]"])
    return np.array(rows)


def contraction(theta, layout, gain):
    """By how much √(x'Px) can grow in one step."""
    sizes = np.sqrt(np.diag(gain.P))
    root = np.linalg.cholesky(gain.P / np.outer(sizes, sizes)).T
    step = sizes[:, None] * closed_loop(theta, layout, gain) / sizes
    return np.linalg.norm(root @ step @ np.linalg.inv(root), 2)


def random_plant(rng, spectral_radius, d=2, m=1, lags=1, input_lags=1):
    theta = rng.normal(size=(d, d * lags + m * input_lags))
    A = np.vstack([theta[:, : d * lags], np.eye(d * (lags - 1), d * lags)])
    factor = spectral_radius / np.abs(np.linalg.eigvals(A)).max()
    theta[:, : d * lags] *= np.repeat(factor ** np.arange(1, lags + 1), d)
    return theta


def experiment(rng, theta, noise, samples, lags=1, input_lags=1, delay=0, run=None, prior=None):
    """Runs from rest under uniform inputs; short ones keep an unstable plant in range."""
    d, run = len(theta), run or samples
    m = (theta.shape[1] - d * lags) // input_lags
    delays = np.broadcast_to(delay, m)
    first, problems = max(lags, input_lags + delays.max()) - 1, []
    structure = {"lags": lags, "input_lags": input_lags, "delay": delays.tolist(), "prior": prior}
    for _ in range(samples // run):
        x, u = np.zeros((first + run + 1, d)), rng.uniform(-1, 1, (first + run + 1, m))
        for t, w in enumerate(noise.sized(d).sample(run, rng), first):
            past_inputs = [u[t - delays - k, range(m)] for k in range(input_lags)]
            x[t + 1] = theta @ np.concatenate([*(x[t - k] for k in range(lags)), *past_inputs]) + w
        problems.append(sm.Problem.from_trajectory(x, noise, inputs=u, **structure))
    return sm.Problem.concat(problems)


class Corners:
    """The vertices of a set under a box, from scipy's linear programs."""

    def __init__(self, problem, bound):
        self.X, self.Y, self.bound = problem.X, problem.Y, bound

    def farthest(self, direction):
        G = np.vstack([self.X, -self.X]) / self.bound
        limits = np.vstack([self.Y, -self.Y]).T / self.bound + 1
        rows = zip(direction / np.abs(direction).max(), limits, strict=True)
        return np.array([linprog(-c, G, g, bounds=(None, None)).x for c, g in rows])

    def climb(self, function, theta, steps=6):
        """Local search: the vertex that is best for the gradient, again and again."""
        best, entries = function(theta), 1e-7 * np.eye(theta.size).reshape(-1, *theta.shape)
        for _ in range(steps):
            gradient = [function(theta + step) - function(theta - step) for step in entries]
            corner = self.farthest(np.reshape(gradient, theta.shape))
            trials = [corner, (corner + theta) / 2]
            values = list(map(function, trials))
            if max(values) <= best:
                break
            best, theta = max(values), trials[np.argmax(values)]
        return best, theta

    def range(self, function, theta):
        return -self.climb(lambda member: -function(member), theta)[0], self.climb(function, theta)[
            0
        ]

    def disc(self, function, theta):
        """At most the radius of the least disc round a complex function's values."""
        turns = np.exp(1j * np.pi * np.arange(4) / 4)
        ends = [
            self.range(lambda at, turn=turn: (turn * function(at)).real, theta) for turn in turns
        ]
        return np.ptp(ends, axis=1).max() / 2
