"""A test for each behaviour: which go with an outcome, how much, and when. docs/findings.md has the method.

`sample` holds one group's rows. `random_effects` says how they hang together, `covariance` fits that by REML, and
`mixed_model` gives any behaviour's slope under it. `scales` puts a slope in the outcome's units. `analysis` joins those
with `permutation`, `timing` and `counterparts`, and `findings` adjusts over an outcome's groups and the hypotheses.
"""
