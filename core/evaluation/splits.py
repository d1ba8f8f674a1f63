"""scikit-learn splitters in which nobody who is tested, and nobody they met, is trained on."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from convolens.core.arrays import Array
from convolens.core.study.folds import block_folds
from convolens.core.study.graph import ConversationGraph, Fold


class Splitter(ABC):
    """Can be given to scikit-learn as `cv`. The folds follow from who met whom, so the arguments are not used."""

    @abstractmethod
    def folds(self) -> list[Fold]:
        """Positions among the graph's rows."""

    def split(self, X: object = None, y: object = None, groups: object = None) -> Iterator[tuple[Array, Array]]:
        return ((fold.train, fold.test) for fold in self.folds())

    def get_n_splits(self, X: object = None, y: object = None, groups: object = None) -> int:
        return len(self.folds())


@dataclass(frozen=True)
class LeaveOneParticipantOut(Splitter):
    """One fold per person who decides. A person whose fold would have nothing to train on is not tested."""

    graph: ConversationGraph

    def folds(self) -> list[Fold]:
        return [fold for fold in self.graph.folds if len(fold.train)]


@dataclass(frozen=True)
class LeavePatchOut(Splitter):
    """About `n_splits` folds, each of people who mostly met each other. It also works within a single event."""

    graph: ConversationGraph
    n_splits: int
    seed: int = 0

    def folds(self) -> list[Fold]:
        return block_folds(self.graph, self.n_splits, self.seed)
