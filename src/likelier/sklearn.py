"""The models as scikit-learn's estimators. It needs the extra ``likelier[sklearn]``."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from likelier.classify.evidence import softmax
from likelier.classify.model import class_position
from likelier.classify.naive_bayes import NaiveBayes
from likelier.classify.scorecard import Scorecard
from likelier.classify.sparse import SparseCounts
from likelier.classify.training import stated_priors
from likelier.core.arrays import Floats, Ints
from likelier.core.errors import LikelierError, check_choice, check_number
from likelier.core.words import listed
from likelier.decision.loss import Loss, plain_label
from likelier.decision.policy import Policy, first_least, picked
from likelier.decision.rule import decide, stakes_of
from likelier.tables.frames import as_frame
from likelier.tables.labels import LabelIndex

__all__ = ["MinimumRiskClassifier", "NaiveBayesClassifier", "ScorecardClassifier"]

_TARGET, _WEIGHT = "(class)", "(weight)"
_SPARSE = "auto", "multinomial", "bernoulli"


def _labels(y: Any) -> tuple[Any, Ints]:
    """The sorted classes, and each row's place among them."""
    if y is None:
        raise LikelierError("This estimator requires y to be passed, but the target y is None.")
    y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
    if (
        y.dtype.kind in "iu" and y.min() >= 0 and y.max() < len(y)
    ):  # Counting is sooner done than sorting.
        seen = np.bincount(y.astype(np.int64, copy=False)) > 0
        return np.flatnonzero(seen).astype(y.dtype), (seen.cumsum() - 1)[y]
    check_classification_targets(y)
    return np.unique(y, return_inverse=True)


def _dense(X: Any) -> Any:
    return X.toarray() if hasattr(X, "toarray") else X


def _weights(given: Any, rows: int) -> Floats:
    weights = np.array(1.0 if given is None else given, dtype=np.float64)
    if weights.shape not in ((), (rows,)) or not ((weights >= 0) & (weights < np.inf)).all():
        raise LikelierError("sample_weight must be a number of 0 or more for each row.")
    if not weights.any():
        raise LikelierError("Every sample weight is zero.")
    return np.broadcast_to(weights, rows).copy()


class _Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The model learns each class as its place in ``classes_``, so no two labels are ever merged."""

    classes_: Any
    model_: Any
    priors: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _frame(self, X: Any, *, reset: bool) -> pl.DataFrame:
        """A frame keeps its types. Columns without names are called x0, x1 and so on."""
        if hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            frame = as_frame(X)
        else:
            if isinstance(X, list) and np.asarray(X).dtype.kind in "OU":
                X = np.array(X, dtype=object)
            mixed = (
                getattr(X, "dtype", None) is not None
                and X.dtype.kind in "OU"
                and any(isinstance(own, str) for own in np.ravel(X))
            )
            X = validate_data(
                self, X, reset=reset, dtype=None if mixed else np.float64, ensure_all_finite=False
            )
            frame = (
                as_frame({str(at): own.tolist() for at, own in enumerate(X.T)})
                if mixed
                else pl.from_numpy(X, orient="row")
            )
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)])
        return frame[:, : len(names)].rename(
            dict(zip(frame.columns, map(str, names), strict=False))
        )

    def _cases(self, X: Any, codes: Ints, sample_weight: Any, *, reset: bool) -> pl.DataFrame:
        frame = self._frame(X, reset=reset)
        check_consistent_length(frame, codes)
        return frame.hstack(
            [pl.Series(_TARGET, codes), pl.Series(_WEIGHT, _weights(sample_weight, len(codes)))]
        )

    def _priors(self) -> Floats | None:
        return (
            None
            if self.priors is None
            else stated_priors(self.priors, list(map(plain_label, self.classes_)))
        )

    def _settle(self, model: Scorecard | NaiveBayes) -> Self:
        """A class that has had no rows yet has no probability."""
        if (priors := self._priors()) is not None:
            priors = priors[np.array(model.classes)]
            model = model.with_priors(priors / priors.sum())
        self.model_ = model
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        found = self.model_.predict_proba(self._frame(X, reset=False))
        if found.shape[1] == len(self.classes_):
            return found  # type: ignore[no-any-return]
        every = np.zeros((len(found), len(self.classes_)))
        every[:, self.model_.classes] = found
        return every

    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class ScorecardClassifier(_Classifier):
    """``Scorecard``, whose ``fit`` describes the parameters. ``model_`` is the fitted one.

    A frame may hold numbers, labels, dates, text and blanks as they are.

    Examples
    --------
    >>> X, y = [[0], [0], [0], [1], [1]] * 40, ["good", "good", "bad", "bad", "bad"] * 40
    >>> ScorecardClassifier().fit(X, y).predict([[0], [2]]).tolist()
    ['good', 'bad']
    """

    def __init__(
        self, *, categorical: Any = None, text: Any = None, priors: Any = None, pairs: bool = True,
        monotone: Mapping[str, str] | None = None, positive: Any = None, seed: int = 0,
    ) -> None:  # fmt: skip
        self.categorical, self.text, self.priors, self.pairs = categorical, text, priors, pairs
        self.monotone, self.positive, self.seed = monotone, positive, seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_, codes = _labels(y)
        cases, options = self._cases(X, codes, sample_weight, reset=True), self.get_params()
        if cases[_TARGET].filter(cases[_WEIGHT] > 0).n_unique() < 2:
            raise LikelierError(
                "Just one class has rows and sample_weight, and a scorecard needs two."
            )
        weights = cases[
            _WEIGHT
        ]  # Shares that sum to 1 are usual here, and would count as one case.
        cases = cases.with_columns(
            weights * max(float(weights.sum()) / float((weights**2).sum()), 1)
        )
        if self.positive is not None:
            options["positive"] = class_position(
                list(map(plain_label, self.classes_)), plain_label(self.positive), "positive"
            )
        return self._settle(
            Scorecard.fit(cases, _TARGET, weights=_WEIGHT, **options | {"priors": None})
        )


class NaiveBayesClassifier(_Classifier):
    """``NaiveBayes``, whose ``fit`` describes the parameters, with ``partial_fit`` and sparse input.

    With ``numeric="auto"``, numbers are Gaussian, and a sparse matrix holds multinomial counts.
    """

    def __init__(
        self, *, alpha: float = 1.0, numeric: Any = "auto", bins: Any = 10, joint: Any = None,
        categorical: Any = None, text: Any = None, priors: Any = None,
    ) -> None:  # fmt: skip
        self.alpha, self.numeric, self.bins, self.joint = alpha, numeric, bins, joint
        self.categorical, self.text, self.priors = categorical, text, priors

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.numeric in _SPARSE
        tags.input_tags.positive_only = self.numeric == "multinomial"
        tags.classifier_tags.poor_score = self.numeric in _SPARSE[1:]
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_, codes = _labels(y)
        return self._learn(X, codes, sample_weight, None)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more rows, exactly. The first call needs all ``classes``, and settles any bins."""
        model, (seen, codes) = getattr(self, "model_", None), _labels(y)
        if model is None and classes is None:
            raise LikelierError("classes must be passed on the first call to partial_fit.")
        known = np.unique(classes) if model is None else self.classes_
        if not np.isin(seen, known).all() or not (
            classes is None or np.array_equal(np.unique(classes), known)
        ):
            raise LikelierError(
                f"The classes must be those of the first call, {listed(known.tolist())}."
            )
        self.classes_ = known
        return self._learn(X, np.searchsorted(known, seen)[codes], sample_weight, model)

    def _learn(self, X: Any, codes: Ints, sample_weight: Any, model: Any) -> Self:
        if isinstance(model, SparseCounts) or (model is None and issparse(X)):
            check_choice("For a sparse matrix, numeric", self.numeric, _SPARSE)
            check_consistent_length(X := self._sparse(X, reset=model is None), codes)
            shape, alpha = (
                (len(self.classes_), X.shape[1]),
                check_number("alpha", self.alpha, 0, 1e300),
            )
            model = model or SparseCounts(
                np.zeros(shape), np.zeros(shape[0]), alpha, self.numeric == "bernoulli"
            )
            self._priors()
            self.model_ = model.update(X, codes, _weights(sample_weight, len(codes)))
            return self
        cases = self._cases(_dense(X), codes, sample_weight, reset=model is None)
        if self.numeric == "multinomial":
            least = cases.drop(_TARGET).select(pl.selectors.numeric().min() < 0)
            if negative := [own.name for own in least if own.any()]:
                raise LikelierError(
                    f"Negative values in data: {listed(negative)} cannot be counts."
                )
        if model is not None:
            return self._settle(model.with_priors(None).update(cases))
        options = self.get_params() | {"priors": None}
        options["numeric"] = "gaussian" if self.numeric == "auto" else self.numeric
        return self._settle(NaiveBayes.fit(cases, _TARGET, weights=_WEIGHT, **options))

    def _sparse(self, X: Any, *, reset: bool) -> Any:
        ready = (
            getattr(X, "format", None) == "csr"
            and X.dtype.kind in "fiub"
            and X.ndim == 2
            and all(X.shape)
        )
        X = validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=ready,
            accept_sparse="csr",
            ensure_all_finite=False,
        )
        return X if issparse(X) else csr_array(X)

    def _judged(self, X: Any, finish: Callable[[Floats], Any]) -> Any:
        totals, priors = self.model_.totals, self._priors()
        shares = totals if priors is None else priors * (totals > 0)
        return self.model_.judged(self._sparse(X, reset=False), shares, finish)

    def predict_proba(self, X: Any) -> Any:
        if isinstance(getattr(self, "model_", None), SparseCounts):
            return self._judged(X, softmax)
        return super().predict_proba(_dense(X))

    def predict(self, X: Any) -> Any:
        if isinstance(getattr(self, "model_", None), SparseCounts):
            return self.classes_[self._judged(X, lambda scores: first_least(-scores))]
        return super().predict(X)


class MinimumRiskClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Any classifier with probabilities, made to predict the action with the least expected loss.

    Parameters
    ----------
    estimator
        By default a ``ScorecardClassifier``.
    loss
        A ``Loss``, or the dict that makes one; by default 0/1 loss. Its formulas read the columns of X.
    refer
        The cost of referral, for a dict or for the default.
    """

    def __init__(self, estimator: Any = None, loss: Any = None, *, refer: Any = None) -> None:
        self.estimator, self.loss, self.refer = estimator, loss, refer

    @property
    def _inner(self) -> Any:
        return ScorecardClassifier() if self.estimator is None else self.estimator

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._inner).input_tags
        return tags

    def fit(self, X: Any, y: Any, **fit_params: Any) -> Self:
        fitted = clone(self._inner).fit(X, y, **fit_params)
        labels = list(map(plain_label, fitted.classes_))
        if isinstance(self.loss, Loss) and self.refer is not None:
            raise LikelierError("A Loss has its own cost of referral. Give refer to it.")
        loss = Loss.zero_one(labels, self.refer) if self.loss is None else self.loss
        self.loss_ = loss if isinstance(loss, Loss) else Loss(loss, self.refer)
        self.estimator_, self.classes_ = fitted, fitted.classes_
        for name in "n_features_in_", "feature_names_in_":
            self.__dict__.pop(name, None)
            if hasattr(fitted, name):
                setattr(self, name, getattr(fitted, name))
        return self

    def predict_proba(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    def decide(self, X: Any, max_refer: float | None = None) -> pl.DataFrame:
        """``action``, ``expected_loss`` and ``p_<class>``, as ``likelier.decide`` gives them."""
        chances = np.asarray(self.predict_proba(X))
        return decide(chances, self.loss_, self.classes_, self._stakes(X), max_refer)

    def _stakes(self, X: Any) -> Any:
        if not self.loss_.columns or hasattr(X, "columns"):
            return X
        raise LikelierError(f"The loss uses {listed(self.loss_.columns)}, so X must be a frame.")

    def _places(self, given: pl.Series, among: list[Any]) -> Ints:
        index, seen = LabelIndex(among), given.unique()
        places = [-1 if (at := index.find(plain_label(own))) is None else at for own in seen]
        return given.replace_strict(seen, places, return_dtype=pl.Int64).to_numpy()

    def predict(self, X: Any) -> Any:
        """The actions; in the type of ``classes_`` if all of them are classes."""
        actions, labels = self.decide(X)["action"], list(map(plain_label, self.classes_))
        if self.loss_.refers or (self._places(self.loss_.action_series(), labels) < 0).any():
            return np.array(self.loss_.actions, dtype=object)[
                self._places(actions, self.loss_.actions)
            ]
        return self.classes_[self._places(actions, labels)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Minus the mean loss, so that a search finds the least; with no loss or referral, accuracy."""
        if self.loss is None and self.refer is None:
            return float(super().score(X, y, sample_weight))
        actions, (seen, codes) = (
            self._places(self.decide(X)["action"], self.loss_.actions),
            _labels(y),
        )
        check_consistent_length(actions, codes)
        policy = Policy(self.loss_, self.loss_.classes)
        truth = np.array(
            [class_position(self.loss_.classes, plain_label(own), "y") for own in seen]
        )[codes]
        realised = stakes_of(policy, self._stakes(X), len(codes)).given_classes(truth)
        return -float(
            np.average(picked(realised, actions), weights=_weights(sample_weight, len(codes)))
        )
