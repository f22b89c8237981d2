"""Finds the settings at which a process surely stays under a limit, from noisy trials.

An interval for one point at a time can't: whoever picks the best-looking setting picks the one
where the interval is most likely to be wrong. A band holds at every setting at once.
"""

import numpy as np
from numpy.typing import NDArray

import rhogap

LIMIT = 60.0


def temperature(settings: NDArray[np.float64]) -> NDArray[np.float64]:
    """A spindle's, by its speed in 1000 rpm and its feed in mm/s. The fit never sees this."""
    speed, feed = settings.T
    return np.asarray(25 + 3 * speed + 0.4 * speed * feed + 6 * np.sin(0.9 * speed))


def main() -> None:
    random = np.random.default_rng(0)
    low, high = [2, 1], [12, 8]
    trials = random.uniform(low, high, (150, 2))
    measured = temperature(trials) + random.normal(0, 0.5, len(trials))

    gp = rhogap.GaussianProcessRegressor().fit(trials, measured)
    print(f"Length scales {gp.length_scale_.round(1)}, and noise {gp.noise_sd_:.2f} °C.")
    band = gp.band(low, high, delta=0.01)
    print(band)

    settings = np.stack(np.meshgrid(*np.linspace(low, high, 200).T), axis=-1).reshape(-1, 2)
    lower, upper = band(settings)
    truth = temperature(settings)
    assert np.all((lower <= truth) & (truth <= upper))
    print(f"{np.mean(upper <= LIMIT):.0%} of the settings are surely under {LIMIT:g} °C,", end=" ")
    print(f"and {np.mean(truth <= LIMIT):.0%} really are.")

    best = np.argmax(settings.prod(axis=1) * (upper <= LIMIT))
    print(f"The most productive of them is {settings[best].round(2)}:", end=" ")
    print(f"from {lower[best]:.1f} to {upper[best]:.1f} °C, and really {truth[best]:.1f}.")


if __name__ == "__main__":
    main()
