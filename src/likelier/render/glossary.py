"""What the names in a result's table mean, for a reader who is no statistician."""

from likelier.core.result import Result
from likelier.decision.evaluation import Evaluation

_METRICS = {
    "loss": "What the decisions cost a case, given how the cases turned out.",
    "expected_loss": "What the model itself expected them to cost. It should be near the loss.",
    "baseline_loss": "What it would cost to give every case the one best action.",
    "saving": "The baseline less the loss.",
    "log_loss": "How far the probabilities were from what happened. 0 is perfect.",
    "brier": "The same, as a mean squared gap.",
    "accuracy": "How often the likeliest class was the true one.",
    "auc": "How often a case of a class is ranked above one that is not. 0.5 is a coin.",
    "calibration_error": "The mean gap between a stated probability and how often it came true.",
    "referral_rate": "The share of cases that go to a person.",
}
#: Each holds only in a table that has all the columns named.
_COLUMNS = {
    "low, high": "The interval: the range that the data leave plausible.",
    "estimate, se": "The best single value, and its standard error: how far off it typically is.",
    "action, expected_loss": "The action with the least expected cost, and that cost.",
    "term, odds_ratio": "A piece of the evidence, and the most that it multiplies the odds by.",
    "psi": "The population stability index: 0 is no change, and 0.25 a large one.",
    "deff": "The design effect: the variance over that in a simple sample of as many rows.",
    "p_best": "The chance that this group is truly the best.",
    "p_value": "How often chance alone would give so strong a sign. A large one proves nothing.",
    "q_value": "The share of false finds to expect among the pairs that are at least this clear.",
    "loglik, aic": "How well the family fits. AIC charges for parameters, and less of it is better.",
    "crude, adjusted": "The association in all rows together, and among rows alike in the third column.",
    "count, support": "How many baskets hold all the items, and their share of all baskets.",
    "confidence, lift": "How often the rule holds, and how many times the usual rate that is.",
    "bias, mse": "How far off the estimator is on average, and its mean squared error.",
    "truth, coverage": "What is estimated, and how often the interval held it.",
}


def meanings(result: Result) -> dict[str, str]:
    columns = set(result.table.columns)
    found = {names: own for names, own in _COLUMNS.items() if columns >= set(names.split(", "))}
    return (_METRICS if isinstance(result, Evaluation) else {}) | found
