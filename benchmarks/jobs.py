"""The rows of the wide table: a job, and the peer or baseline that it is timed beside."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
lazy import fim
lazy import lightgbm
lazy import pandas as pd
lazy import svy
lazy from scipy import stats
lazy from sklearn import metrics, model_selection, naive_bayes

import likelier as lk
lazy from likelier.sklearn import MinimumRiskClassifier, NaiveBayesClassifier, ScorecardClassifier

ROWS = 2_000, 100_000, 1_000_000


class Job(NamedTuple):
    name: str
    ours: Callable
    peer: str = ""
    theirs: Callable | None = None
    shape: str = ""
    sizes: tuple[int, ...] = ROWS


def _boost(d):
    return lightgbm.LGBMClassifier(verbose=-1).fit(d.x, d.y)


def _chances(d):
    return d.booster.predict_proba(d.x)


def _least(p, premium):
    return np.array([0.9 * premium * p[:, 0], 0.2 * premium * p[:, 1], 60 + 0 * premium]).argmin(
        axis=0
    )


def _judged(p, y):
    return (
        metrics.log_loss(y, p),
        metrics.roc_auc_score(y, p[:, 1]),
        metrics.brier_score_loss(y, p[:, 1]),
    )


def _bayes(d):
    labels = np.array(
        [d.pandas[name].factorize()[0] for name in ("region", "vehicle", "channel")]
    ).T
    numbers = d.pandas.select_dtypes("number").fillna(0).to_numpy()
    return [
        (own.fit(x, d.y), x)
        for own, x in ((naive_bayes.CategoricalNB(), labels), (naive_bayes.GaussianNB(), numbers))
    ]


def _bayes_chances(d):
    if not hasattr(d, "peers"):
        d.peers = _bayes(d)
    return sum(own.predict_joint_log_proba(x) for own, x in d.peers)


def _drift(d):
    numbers = d.pandas.select_dtypes("number").dropna()
    found = [stats.ks_2samp(own, own[:8192], method="asymp") for _, own in numbers.items()]
    return found, [own.value_counts() for _, own in d.pandas.select_dtypes("str").items()]


def _grouped(*measures, by="vehicle"):
    return lambda d: d.pandas.groupby(by)["premium"].agg(list(measures))


def _chi_square(d, x="region", y="outcome"):
    return stats.chi2_contingency(d.pandas.groupby([x, y]).size().unstack(fill_value=0))


def _all_pairs(d):
    labels = list(d.pandas.select_dtypes("str"))
    pairs = [_chi_square(d, x, y) for at, x in enumerate(labels) for y in labels[:at]]
    return d.pandas.corr("spearman", numeric_only=True), pairs


def _ranked(d):
    return [
        own.fit(d.frame["days"], floc=0)
        for own in (stats.lognorm, stats.expon, stats.gamma, stats.weibull_min)
    ]


def _survey(d):
    design = svy.Design(stratum="stratum", psu="cluster", wgt="weight")
    return svy.Sample(d.surveyed, design).estimation.mean("premium", by="region")


def _train(d):
    with tempfile.TemporaryDirectory() as folder:
        lk.SpamFilter(f"{folder}/mail.db").train(**d.mail)


def _bogofilter(d, *flags, given):
    with d.mail[given].open("rb") as stream:
        subprocess.run(
            ["bogofilter", "-C", "-d", d.folder / "bogo", "-M", *flags],
            stdin=stream,
            capture_output=True,
        )


def bogofilter_training(d):
    shutil.rmtree(d.folder / "bogo", ignore_errors=True)
    _bogofilter(d, "-s", given="spam")
    _bogofilter(d, "-n", given="ham")


def bogofilter_judging(d):
    if not (d.folder / "bogo").exists():
        bogofilter_training(d)
    _bogofilter(d, "-T", given="spam")


def _fit(d):
    return lk.Scorecard.fit(d.frame, "outcome", categorical="vehicle")


def _fit_bayes(d):
    return lk.NaiveBayes.fit(d.frame, "outcome", categorical="vehicle")


def _predict(d):
    return d.model.predict_proba(d.frame)


def _histogram(d):
    from matplotlib.figure import Figure

    (figure := Figure()).subplots().hist(d.premium, 50)
    figure.savefig(d.folder / "h.svg")


_FEW, _COLUMNS = (2_000, 20_000, 200_000), (200, 2_000, 20_000)
_DESIGN = {"strata": "stratum", "clusters": "cluster", "weights": "weight"}
JOBS = [
    Job("Scorecard.fit", _fit, "LightGBM", _boost),
    Job("predict_proba", _predict, "LightGBM", _chances),
    Job(
        "predict", lambda d: d.model.predict(d.frame), "LightGBM", lambda d: d.booster.predict(d.x)
    ),
    Job("log_odds", lambda d: d.model.log_odds(d.frame), "LightGBM", _chances),
    Job(
        "discriminants",
        lambda d: d.model.discriminants(d.frame, "risk", d.loss),
        "LightGBM",
        _chances,
    ),
    Job(
        "model.decide",
        lambda d: d.model.decide(d.frame, d.loss),
        "LightGBM",
        lambda d: _least(_chances(d), d.premium),
    ),
    Job(
        "with 3 reasons",
        lambda d: d.model.decide(d.frame, d.loss, 3),
        "LightGBM, without",
        _chances,
    ),
    Job(
        "with max_refer",
        lambda d: d.model.decide(d.frame, d.loss, max_refer=0.05),
        "LightGBM, without",
        _chances,
    ),
    Job(
        "write_decisions",
        lambda d: d.model.write_decisions(d.frame, d.folder / "o.csv", d.loss),
        "LightGBM, Polars",
        lambda d: pl.DataFrame(_chances(d)).write_csv(d.folder / "o.csv"),
    ),
    Job(
        "explain",
        lambda d: d.model.explain(d.frame),
        "LightGBM's SHAP",
        lambda d: d.booster.predict(d.x, pred_contrib=True),
        sizes=_FEW,
    ),
    Job(
        "evaluate",
        lambda d: d.model.evaluate(d.frame, d.loss),
        "LightGBM, scikit-learn",
        lambda d: _judged(_chances(d), d.y),
    ),
    Job(
        "cross_validate",
        lambda d: lk.cross_validate(lk.Scorecard, d.frame, "outcome", d.loss),
        "LightGBM",
        lambda d: model_selection.cross_val_predict(lightgbm.LGBMClassifier(verbose=-1), d.x, d.y),
    ),
    Job("drift", lambda d: d.model.drift(d.frame), "SciPy, pandas", _drift),
    Job(
        "save, load",
        lambda d: (d.model.save(d.saved), lk.load(d.saved)),
        "LightGBM",
        lambda d: lightgbm.Booster(model_str=d.booster.booster_.model_to_string()),
    ),
    Job(
        "to_sql, points",
        lambda d: (d.model.to_sql("t", d.loss), d.model.points()),
        "LightGBM's dump",
        lambda d: json.dumps(d.booster.booster_.dump_model()),
    ),
    Job(
        "decide, of any probabilities",
        lambda d: lk.decide(d.chances, d.loss, d.model.classes, d.frame),
        "NumPy, actions only",
        lambda d: _least(d.chances, d.premium),
    ),
    Job("NaiveBayes.fit", _fit_bayes, "scikit-learn", _bayes),
    Job("its update", lambda d: d.bayes.update(d.frame), "scikit-learn", _bayes),
    Job(
        "its log_likelihood",
        lambda d: d.bayes.log_likelihood(d.frame),
        "scikit-learn",
        _bayes_chances,
    ),
    Job(
        "ScorecardClassifier.fit", lambda d: ScorecardClassifier().fit(d.x, d.y), "LightGBM", _boost
    ),
    Job(
        "NaiveBayesClassifier.fit",
        lambda d: NaiveBayesClassifier().fit(d.x, d.y),
        "scikit-learn",
        _bayes,
    ),
    Job(
        "MinimumRiskClassifier",
        lambda d: MinimumRiskClassifier(ScorecardClassifier()).fit(d.x, d.y).predict(d.x),
        "LightGBM",
        lambda d: _boost(d).predict(d.x),
    ),
    Job(
        "mean",
        lambda d: lk.mean(d.frame, "premium", by="vehicle"),
        "pandas",
        _grouped("mean", "sem"),
    ),
    Job(
        "total",
        lambda d: lk.total(d.frame, "premium", by="vehicle"),
        "pandas",
        _grouped("sum", "sem"),
    ),
    Job(
        "variance",
        lambda d: lk.variance(d.frame, "premium", by="vehicle"),
        "pandas",
        _grouped("var", "kurt"),
    ),
    Job(
        "ratio",
        lambda d: lk.ratio(d.frame, "premium", "days", by="vehicle"),
        "pandas",
        lambda d: d.pandas.groupby("vehicle")[["premium", "days"]].cov(),
    ),
    Job(
        "proportion",
        lambda d: lk.proportion(d.frame, "outcome", "claim", by="vehicle"),
        "pandas",
        lambda d: d.pandas.groupby("vehicle")["outcome"].value_counts(),
    ),
    Job(
        "quantile",
        lambda d: lk.quantile(d.frame, "premium", [0.5, 0.9], by="vehicle"),
        "pandas",
        lambda d: d.pandas.groupby("vehicle")["premium"].quantile([0.5, 0.9]),
    ),
    Job(
        "compare",
        lambda d: lk.compare(d.frame, "premium", by="channel"),
        "SciPy's Tukey",
        lambda d: stats.tukey_hsd(*(own for _, own in d.pandas.groupby("channel")["premium"])),
    ),
    Job(
        "bootstrap, 999 resamples",
        lambda d: lk.bootstrap(d.premium, resamples=999),
        "SciPy",
        lambda d: stats.bootstrap(
            [d.premium], np.mean, n_resamples=999, batch=50, method="percentile"
        ),
        sizes=_FEW,
    ),
    Job(
        "simulate",
        lambda d: lk.simulate("mean", "lognormal(0, 1)", n=d.rows // 100),
        "SciPy",
        lambda d: stats.ttest_1samp(
            d.random.lognormal(size=(d.rows // 100, 2000)), 1
        ).confidence_interval(),
    ),
    Job(
        "fit, gamma",
        lambda d: lk.fit(d.frame, "days", "gamma"),
        "SciPy",
        lambda d: stats.gamma.fit(d.frame["days"], floc=0),
    ),
    Job("fit, every family", lambda d: lk.fit(d.frame, "days"), "SciPy", _ranked),
    Job(
        "Beta, Gamma, Dirichlet",
        lambda d: (
            lk.Beta(1, 1).update(successes=3, trials=d.rows).interval(),
            lk.Gamma(1, 1).update(d.frame["claims"]).interval(),
            lk.Dirichlet({"claim": 1, "clean": 1})
            .update(dict(d.frame["outcome"].value_counts().rows()))
            .mean,
        ),
        "SciPy, pandas",
        lambda d: (
            stats.beta(4, d.rows).interval(0.95),
            stats.gamma(d.pandas["claims"].sum()).interval(0.95),
            d.pandas["outcome"].value_counts(),
        ),
    ),
    Job(
        "Normal, NormalInverseGamma",
        lambda d: (
            lk.Normal(0, 99).update(d.premium, sd=200).interval(),
            lk.NormalInverseGamma.jeffreys().update(d.premium).interval(),
        ),
        "SciPy's bayes_mvs",
        lambda d: stats.bayes_mvs(d.premium),
    ),
    Job(
        "sample_size, fisher_information",
        lambda d: (
            lk.sample_size(d.frame, "premium", margin=20, strata="region"),
            lk.fisher_information("poisson", rate=2),
        ),
        "pandas",
        _grouped("std", "size", by="region"),
    ),
    Job(
        "sample",
        lambda d: lk.sample(d.frame, fraction=0.05, strata="region").data,
        "pandas",
        lambda d: d.pandas.groupby("region").sample(frac=0.05),
    ),
    Job(
        "Survey, and a mean",
        lambda d: lk.mean(lk.Survey(d.surveyed, **_DESIGN), "premium", by="region"),
        "svy",
        _survey,
    ),
    Job("pairwise", lambda d: lk.pairwise(d.frame), "pandas, SciPy", _all_pairs),
    Job(
        "independence",
        lambda d: lk.independence(d.frame, "region", "outcome"),
        "pandas, SciPy",
        _chi_square,
    ),
    Job(
        "confounders",
        lambda d: lk.confounders(d.frame, "channel", "outcome"),
        "pandas' tables",
        lambda d: [
            d.pandas.groupby(["channel", "outcome", own]).size()
            for own in ("region", "vehicle", "age", "claims")
        ],
    ),
    Job(
        "joint, Joint",
        lambda d: (
            lk.joint(d.frame, ["region", "vehicle", "outcome"])
            .given(outcome="claim")
            .marginal("region")
        ),
        "pandas",
        lambda d: (
            d.pandas.value_counts(["region", "vehicle", "outcome"])
            .xs("claim", level=2)
            .groupby("region")
            .sum()
        ),
    ),
    Job(
        "JointNormal.fit",
        lambda d: lk.JointNormal.fit(d.frame, ["age", "premium", "mileage"]),
        "pandas",
        lambda d: d.pandas[["age", "premium", "mileage"]].dropna().cov(),
    ),
    Job(
        "Baskets, itemsets",
        lambda d: lk.itemsets(d.lists, 0.002),
        "pyfim",
        lambda d: fim.eclat(d.lists, supp=0.2),
    ),
    Job(
        "rules",
        lambda d: lk.rules(d.lists, 0.002, min_confidence=0.3, max_consequent=1),
        "pyfim",
        lambda d: fim.eclat(d.lists, "r", supp=0.2, conf=30, mode="o"),
    ),
    Job(
        "significant_rules",
        lambda d: lk.significant_rules(d.baskets),
        "pyfim, untested rules",
        lambda d: fim.eclat(d.lists, "r", supp=-max(5, d.rows // 20_000), conf=50, zmax=4),
        sizes=_FEW,
    ),
    Job("recommend", lambda d: d.rules.recommend(d.baskets), sizes=_FEW),
    Job("SpamFilter.train", _train, "bogofilter", bogofilter_training),
    Job(
        "its classify",
        lambda d: d.filter.classify(d.mail["spam"]),
        "bogofilter",
        bogofilter_judging,
    ),
    Job("read", lambda d: lk.read(d.csv), "Polars", lambda d: pl.read_csv(d.csv)),
    Job(
        "write",
        lambda d: lk.write(d.frame, d.folder / "o.csv"),
        "Polars",
        lambda d: d.frame.write_csv(d.folder / "o.csv"),
    ),
    Job(
        "plot, of a fit",
        lambda d: lk.plot(lk.fit(d.frame, "premium", "lognormal")).savefig(d.folder / "p.svg"),
        "one histogram",
        _histogram,
    ),
    Job(
        "report, of a model",
        lambda d: lk.report(d.model, d.folder / "r.html", data=d.frame),
        "one histogram",
        _histogram,
    ),
    Job(
        "One case: decide",
        lambda d: d.model.decide(d.case, d.loss),
        "LightGBM",
        lambda d: d.booster.predict_proba(d.x[:1]),
        sizes=_FEW,
    ),
    Job(
        "with 3 reasons",
        lambda d: d.model.decide(d.case, d.loss, 3),
        "LightGBM's SHAP",
        lambda d: d.booster.predict(d.x[:1], pred_contrib=True),
        sizes=_FEW,
    ),
    Job("2,000 columns: Scorecard.fit", _fit, "LightGBM", _boost, "columns", _COLUMNS),
    Job("predict_proba", _predict, "LightGBM", _chances, "columns", _COLUMNS),
    Job("NaiveBayes.fit", _fit_bayes, "scikit-learn", _bayes, "columns", _COLUMNS),
    Job(
        "read",
        lambda d: lk.read(d.csv),
        "Polars",
        lambda d: pl.read_csv(d.csv),
        "columns",
        _COLUMNS,
    ),
    Job(
        "pairwise",
        lambda d: lk.pairwise(d.frame),
        "pandas' Pearson",
        lambda d: pd.DataFrame.corr(d.pandas, numeric_only=True),
        "columns",
        _COLUMNS,
    ),
    Job("200 classes: Scorecard.fit", _fit, "LightGBM", _boost, "classes", _FEW),
    Job("decide", lambda d: d.model.decide(d.frame), "LightGBM", _chances, "classes", _FEW),
    Job(
        "evaluate",
        lambda d: d.model.evaluate(d.frame),
        "LightGBM, scikit-learn",
        lambda d: metrics.roc_auc_score(d.y, _chances(d), multi_class="ovr"),
        "classes",
        _FEW,
    ),
    Job("NaiveBayes.fit", _fit_bayes, "scikit-learn", _bayes, "classes", _FEW),
    Job("As many labels as rows: Scorecard.fit", _fit, "LightGBM", _boost, "labels"),
    Job("predict_proba", _predict, "LightGBM", _chances, "labels"),
    Job("NaiveBayes.fit", _fit_bayes, "scikit-learn", _bayes, "labels"),
    Job(
        "mean by them",
        lambda d: lk.mean(d.frame, "premium", by="vehicle"),
        "pandas",
        _grouped("mean", "sem"),
        "labels",
    ),
    Job(
        "proportion by them",
        lambda d: lk.proportion(d.frame, "outcome", "claim", by="vehicle"),
        "pandas",
        lambda d: d.pandas.groupby("vehicle")["outcome"].value_counts(),
        "labels",
    ),
    Job(
        "quantile by them",
        lambda d: lk.quantile(d.frame, "premium", by="vehicle"),
        "pandas",
        _grouped("median"),
        "labels",
    ),
]

#: Each runs in a folder with the files that the inputs named beside it write.
COMMANDS = {
    "train t.csv --target outcome --loss loss.csv --out m.json": "csv loss",
    "decide t.csv --model model.json --loss loss.csv --out o.csv": "csv loss saved",
    "evaluate t.csv --model model.json --loss loss.csv": "csv loss saved",
    "explain t.csv --model model.json --row 3": "csv saved",
    "drift t.csv --model model.json": "csv saved",
    "export model.json --table t --out o.sql": "csv saved",
    "estimate t.csv premium --by vehicle": "csv",
    "fit t.csv days": "csv",
    "compare t.csv premium --by channel": "csv",
    "simulate t.csv premium -n 100": "csv",
    "sample-size t.csv premium --margin 20": "csv",
    "sample t.csv -n 100 --strata region --out o.csv": "csv",
    "relate t.csv": "csv",
    "relate t.csv channel outcome": "csv",
    "itemsets b.csv --min-support 0.2%": "csv lines",
    "rules b.csv": "csv lines",
    "mail train --spam spam --ham ham --db new.db": "csv mail",
    "mail classify spam --db mail.db": "csv filter",
    "mail explain spam --number 1 --db mail.db": "csv filter",
    "mail stats --db mail.db": "csv filter",
    "mail untrain spam --db new.db": "csv filter",
}
