"""Saving and loading models. docs/saved-models.md describes the format."""

from typing import cast

from likelier.classify.model import State
from likelier.classify.naive_bayes import NaiveBayes, NaiveBayesState
from likelier.classify.scorecard import Scorecard, ScorecardState
from likelier.core import envelope
from likelier.core.atomic import PathLike
from likelier.core.errors import LikelierError

_FORMAT, _VERSION = "likelier model", 1


def save(state: State, path: PathLike) -> None:
    envelope.save(path, _FORMAT, _VERSION, state)


def load(path: PathLike) -> NaiveBayes | Scorecard:
    """Open a model that ``save`` wrote. The file is checked, and nothing in it is executed."""
    either = cast(type[NaiveBayesState | ScorecardState], NaiveBayesState | ScorecardState)
    state = envelope.load(path, _FORMAT, _VERSION, either)
    try:
        return Scorecard(state) if isinstance(state, ScorecardState) else NaiveBayes(state)
    except LikelierError as error:
        raise LikelierError(f"{path} is damaged: {error}") from error
