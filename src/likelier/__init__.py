"""Turn tables into decisions, and say how sure they are.

Names load on first use, so that importing the package costs no numerical library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from likelier.baskets.baskets import Baskets as Baskets
    from likelier.baskets.itemsets import itemsets as itemsets
    from likelier.baskets.rules import rules as rules
    from likelier.baskets.significance import significant_rules as significant_rules
    from likelier.classify.naive_bayes import NaiveBayes as NaiveBayes
    from likelier.classify.saved import load as load
    from likelier.classify.scorecard import Scorecard as Scorecard
    from likelier.classify.validation import cross_validate as cross_validate
    from likelier.core.errors import LikelierError as LikelierError
    from likelier.core.errors import LikelierWarning as LikelierWarning
    from likelier.core.result import Result as Result
    from likelier.decision.loss import Loss as Loss
    from likelier.decision.rule import decide as decide
    from likelier.dependence.confounders import confounders as confounders
    from likelier.dependence.counting import joint as joint
    from likelier.dependence.independence import independence as independence
    from likelier.dependence.joint import Joint as Joint
    from likelier.dependence.joint_normal import JointNormal as JointNormal
    from likelier.dependence.pairwise import pairwise as pairwise
    from likelier.estimation.beliefs.beta import Beta as Beta
    from likelier.estimation.beliefs.dirichlet import Dirichlet as Dirichlet
    from likelier.estimation.beliefs.gamma import Gamma as Gamma
    from likelier.estimation.beliefs.normal import Normal as Normal
    from likelier.estimation.beliefs.normal import NormalInverseGamma as NormalInverseGamma
    from likelier.estimation.bootstrap import bootstrap as bootstrap
    from likelier.estimation.comparison import compare as compare
    from likelier.estimation.likelihood.families import fisher_information as fisher_information
    from likelier.estimation.likelihood.fit import fit as fit
    from likelier.estimation.means import mean as mean
    from likelier.estimation.means import ratio as ratio
    from likelier.estimation.means import total as total
    from likelier.estimation.means import variance as variance
    from likelier.estimation.proportions import proportion as proportion
    from likelier.estimation.quantiles import quantile as quantile
    from likelier.estimation.simulation import simulate as simulate
    from likelier.estimation.sizes import sample_size as sample_size
    from likelier.mail.spam_filter import SpamFilter as SpamFilter
    from likelier.render.figures import plot as plot
    from likelier.render.page import report as report
    from likelier.sampling.drawing import sample as sample
    from likelier.sampling.survey import Survey as Survey
    from likelier.tables.table import read as read
    from likelier.tables.table import scan as scan
    from likelier.tables.writing import write as write

__version__ = "0.1.0"

_HOMES = {
    "Baskets": "baskets.baskets",
    "Beta": "estimation.beliefs.beta",
    "Dirichlet": "estimation.beliefs.dirichlet",
    "Gamma": "estimation.beliefs.gamma",
    "Joint": "dependence.joint",
    "JointNormal": "dependence.joint_normal",
    "LikelierError": "core.errors",
    "LikelierWarning": "core.errors",
    "Loss": "decision.loss",
    "NaiveBayes": "classify.naive_bayes",
    "Normal": "estimation.beliefs.normal",
    "NormalInverseGamma": "estimation.beliefs.normal",
    "Result": "core.result",
    "Scorecard": "classify.scorecard",
    "SpamFilter": "mail.spam_filter",
    "Survey": "sampling.survey",
    "bootstrap": "estimation.bootstrap",
    "compare": "estimation.comparison",
    "confounders": "dependence.confounders",
    "cross_validate": "classify.validation",
    "decide": "decision.rule",
    "fisher_information": "estimation.likelihood.families",
    "fit": "estimation.likelihood.fit",
    "independence": "dependence.independence",
    "itemsets": "baskets.itemsets",
    "joint": "dependence.counting",
    "load": "classify.saved",
    "mean": "estimation.means",
    "pairwise": "dependence.pairwise",
    "plot": "render.figures",
    "proportion": "estimation.proportions",
    "quantile": "estimation.quantiles",
    "ratio": "estimation.means",
    "read": "tables.table",
    "report": "render.page",
    "rules": "baskets.rules",
    "sample": "sampling.drawing",
    "sample_size": "estimation.sizes",
    "scan": "tables.table",
    "significant_rules": "baskets.significance",
    "simulate": "estimation.simulation",
    "total": "estimation.means",
    "variance": "estimation.means",
    "write": "tables.writing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'likelier' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"likelier.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
