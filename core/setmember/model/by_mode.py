"""What a problem holds for each of its modes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from setmember.arrays import Array
from setmember.model import checks
from setmember.model.errors import InputError, Label
from setmember.model.layout import Layout
from setmember.model.noise import Auto, NoiseSet, noise_or_auto
from setmember.model.prior import Prior, optional_prior
from setmember.model.sensor_noise import SensorNoise, no_process_noise


def knowledge_by_mode(
    labels: list[Any],
    named: list[Any],
    noise: Any,
    prior: Any,
    layout: Layout,
    sensor: SensorNoise = None,
) -> tuple[dict[Label, NoiseSet | Auto], dict[Label, Prior | None]]:
    """The noise set and prior of each label. `named` also has the labels that lack samples."""
    noises, priors = {}, {}
    # A prior may cover modes that this recording lacks, but a key of another type is a slip.
    if prior is not None and isinstance(prior, Mapping) and prior:
        strays = set(prior) - set(named)
        if len(strays) == len(prior) or set(map(str, strays)) & set(map(str, named)):
            raise InputError(f"prior has the keys {list(prior)}, but the modes are {named}.")
    alike = not isinstance(noise, Mapping) and not isinstance(prior, Mapping)
    for label in labels[:1] if alike else labels:
        given = checks.for_mode(noise, label, "noise")
        noises[label] = (
            no_process_noise(sensor, layout) if given is None else noise_or_auto(given, layout)
        )
        own = prior.get(label) if prior is not None and isinstance(prior, Mapping) else prior
        priors[label] = optional_prior(own, layout)
    if alike and len(labels) > 1:
        return dict.fromkeys(labels, noises[labels[0]]), dict.fromkeys(labels, priors[labels[0]])
    return noises, priors


def modes_in_use(labels: list[Any], codes: Array) -> tuple[list[Label], Array]:
    """The labels that some sample has, and the samples' codes among those."""
    used = np.bincount(codes, minlength=len(labels)) > 0
    if used.all():
        return labels, codes
    return [labels[index] for index in np.flatnonzero(used)], (np.cumsum(used) - 1)[codes]
