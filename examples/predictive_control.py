"""Heats a product as close to its limit as is provably safe, while the model is being learnt.

Each step takes the most power for which the forecast band stays under the limit, if the heater is
switched off afterwards. The band holds for every model that fits the samples so far, so the limit
is never crossed; as the set shrinks, the product gets closer to it.
"""

import numpy as np

import setmember as sm

# The next temperatures of element and product, above the room's, from both and from the power.
PLANT = np.array([[0.70, 0.10, 16.0], [0.20, 0.75, 0.0]])  # unknown to the controller
NOISE = sm.Box([0.3, 0.1])
LIMIT, HORIZON, STEPS = 40.0, 6, 80
POWERS = np.linspace(1, 0, 11)

# All that is known at first: rough limits, and that the power heats only the element.
rough = sm.Prior(lower=[[0.4, 0, 5], [0.1, 0.6, 0]], upper=[[0.9, 0.3, 30], [0.4, 0.9, 0]])
# The model's form and W are taken on trust here, which spares their checks in every step.
estimator = sm.OnlineEstimator(outputs=2, regressors=3, noise=NOISE, prior=rough, check=False)


def most_safe_power(state):
    for power in POWERS:
        plan = np.append(power, np.zeros(HORIZON - 1))
        if estimator.forecast(state, plan).upper[:, 1].max() <= LIMIT:
            return power
    return 0.0


state, product, powers = np.zeros(2), [], []
for w in NOISE.sample(STEPS, np.random.default_rng(0)):
    powers.append(most_safe_power(state))
    regressors = np.append(state, powers[-1])
    state = PLANT @ regressors + w
    estimator.update(regressors, state)
    product.append(state[1])

print("step  power  product")
for step in range(0, STEPS, 8):
    print(f"{step:4}  {powers[step]:5.1f}  {product[step]:7.2f}")
print(f"The hottest was {max(product):.2f}, against a limit of {LIMIT:g}.")
assert max(product) <= LIMIT
assert np.mean(product[-20:]) > 0.96 * LIMIT

full_power = sm.simulate(PLANT, NOISE, STEPS, inputs=np.ones(STEPS))[:, 1]
assert full_power.max() > 1.1 * LIMIT, "the limit binds"
