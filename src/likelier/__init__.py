"""Turn tables into decisions, and say how sure they are.

Names load on first use, so that importing the package costs no numerical library.
"""

lazy from likelier.baskets.baskets import Baskets
lazy from likelier.baskets.itemsets import itemsets
lazy from likelier.baskets.rules import rules
lazy from likelier.baskets.significance import significant_rules
lazy from likelier.classify.naive_bayes import NaiveBayes
lazy from likelier.classify.saved import load
lazy from likelier.classify.scorecard import Scorecard
lazy from likelier.classify.validation import cross_validate
lazy from likelier.core.errors import LikelierError, LikelierWarning
lazy from likelier.core.result import Result
lazy from likelier.decision.loss import Loss
lazy from likelier.decision.rule import decide
lazy from likelier.dependence.confounders import confounders
lazy from likelier.dependence.counting import joint
lazy from likelier.dependence.independence import independence
lazy from likelier.dependence.joint import Joint
lazy from likelier.dependence.joint_normal import JointNormal
lazy from likelier.dependence.pairwise import pairwise
lazy from likelier.estimation.beliefs.beta import Beta
lazy from likelier.estimation.beliefs.dirichlet import Dirichlet
lazy from likelier.estimation.beliefs.gamma import Gamma
lazy from likelier.estimation.beliefs.normal import Normal, NormalInverseGamma
lazy from likelier.estimation.bootstrap import bootstrap
lazy from likelier.estimation.comparison import compare
lazy from likelier.estimation.likelihood.families import fisher_information
lazy from likelier.estimation.likelihood.fit import fit
lazy from likelier.estimation.means import mean, ratio, total, variance
lazy from likelier.estimation.proportions import proportion
lazy from likelier.estimation.quantiles import quantile
lazy from likelier.estimation.simulation import simulate
lazy from likelier.estimation.sizes import sample_size
lazy from likelier.mail.spam_filter import SpamFilter
lazy from likelier.render.figures import plot
lazy from likelier.render.page import report
lazy from likelier.sampling.drawing import sample
lazy from likelier.sampling.survey import Survey
lazy from likelier.tables.table import read, scan
lazy from likelier.tables.writing import write

__version__ = "0.1.0"
__all__ = [
    "Baskets",
    "Beta",
    "Dirichlet",
    "Gamma",
    "Joint",
    "JointNormal",
    "LikelierError",
    "LikelierWarning",
    "Loss",
    "NaiveBayes",
    "Normal",
    "NormalInverseGamma",
    "Result",
    "Scorecard",
    "SpamFilter",
    "Survey",
    "bootstrap",
    "compare",
    "confounders",
    "cross_validate",
    "decide",
    "fisher_information",
    "fit",
    "independence",
    "itemsets",
    "joint",
    "load",
    "mean",
    "pairwise",
    "plot",
    "proportion",
    "quantile",
    "ratio",
    "read",
    "report",
    "rules",
    "sample",
    "sample_size",
    "scan",
    "significant_rules",
    "simulate",
    "total",
    "variance",
    "write",
]
