"""The random intercepts of the mixed model: who and what the rows of an outcome share."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from convolens.core.arrays import Array
from convolens.core.evaluation.surrogates import Relation
from convolens.core.study.covariate_basis import residuals

FEWEST_REPEATS = 3  # Rows beyond each unit's first, from which a variance can be estimated.
NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class RandomEffects:
    """Named designs, each row x unit. A row has length 1, so that every row has the same variance."""

    designs: dict[str, sparse.csr_array]

    @classmethod
    def from_relations(
        cls, relations: Mapping[str, Relation], to_blocks: sparse.csr_array, covariates: Array
    ) -> "RandomEffects":
        """Those of the relations whose variance the data can tell from the residual's and from the earlier ones'.

        Parameters
        ----------
        relations
            For the rows of a model.
        to_blocks
            Block x row: averages the rows that have one outcome between them.
        covariates
            Block x column.
        """
        probe = residuals(np.random.default_rng(0).normal(size=len(covariates)), covariates)
        known = [probe]  # What each covariance matrix so far makes of the probe. The residual's leaves it as it is.
        designs = {}
        for name, relation in relations.items():
            design = _with_unit_rows(to_blocks @ _incidence(relation))
            if ((design > 0).sum(axis=0) - 1).sum() < FEWEST_REPEATS:
                continue
            image = residuals(design @ (design.T @ probe), covariates)
            new_part = residuals(image, np.column_stack(known))
            if np.linalg.norm(new_part) > NEGLIGIBLE * np.linalg.norm(probe):
                known.append(image)
                designs[name] = design
        return cls(designs)

    def shared_squares(self, columns: Array) -> Array:
        """Column x component, the residual first: the sum of squares of each column's totals within the units."""
        totals = [columns, *(design.T @ columns for design in self.designs.values())]
        return np.column_stack([np.einsum("ij,ij->j", total, total) for total in totals])

    def spread(self, columns: Array) -> list[Array]:
        """The columns times each component's covariance matrix, the residual first."""
        return [columns, *(design @ (design.T @ columns) for design in self.designs.values())]


def _incidence(relation: Relation) -> sparse.csr_array:
    """Row x unit. A row without any unit, such as one outside every cluster, gets one of its own."""
    number_of: dict[Hashable, int] = {}
    rows = []
    units = []
    for row, keys in enumerate(relation):
        for key in keys or [("alone", row)]:
            rows.append(row)
            units.append(number_of.setdefault(key, len(number_of)))
    return sparse.csr_array((np.ones(len(rows)), (rows, units)))


def _with_unit_rows(design: sparse.csr_array) -> sparse.csr_array:
    lengths = np.sqrt((design * design).sum(axis=1))
    return sparse.csr_array(design / lengths[:, None])
