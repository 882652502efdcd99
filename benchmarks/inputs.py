"""The synthetic inputs of the wide table, of a kind that no other section uses: motor insurance."""

import runpy
import tempfile
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

import likelier as lk

LOSS = "action,clean,claim\naccept,0,0.9 * premium\nload,0.2 * premium,0\n"
_letters = runpy.run_path(str(Path(__file__).parents[1] / "examples/make_examples.py"))["letters"]


def _labels(stem, codes):
    return pl.select(pl.lit(stem) + pl.Series(codes).cast(pl.String)).to_series()


class Inputs:
    """Everything is made on first use, outside the timing. ``shape`` names an awkward one."""

    def __init__(self, rows, shape=""):
        self.rows, self.shape, self.random = rows, shape, np.random.default_rng(rows)
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self._scratch.name)

    @cached_property
    def frame(self):
        random, rows = self.random, self.rows
        kinds = rows if self.shape == "labels" else 60
        region, age = random.integers(0, 12, rows), random.integers(18, 90, rows)
        vehicle = random.integers(0, kinds, rows) if rows > 60 else np.zeros(rows, int)
        mileage, claims = random.gamma(3, 4000, rows).round(), random.poisson(0.4, rows)
        risk = -2 + 0.5 * claims + (age < 25) + mileage / 30_000 + np.sin(vehicle) / 2 + region / 20
        outcome = np.where(random.logistic(size=rows) < risk, "claim", "clean")
        if self.shape == "classes":
            outcome = _labels("band ", (age * 2 + region * 5 + random.integers(0, 9, rows)) % 200)
        frame = pl.DataFrame({
            "region": _labels("region ", region),
            "vehicle": _labels("vehicle model ", vehicle),
            "channel": _labels("channel ", random.integers(0, 3, rows)),
            "age": age,
            "premium": random.lognormal(6, 0.5, rows).round(2),
            "mileage": pl.Series(mileage).scatter(np.flatnonzero(random.random(rows) < 0.05), None),
            "claims": claims,
            "days": (random.weibull(1.3, rows) * 400).round(1) + 1,
            "outcome": outcome,
        })  # fmt: skip
        if self.shape == "columns":
            more = random.normal(size=(1991, rows)).round(2)
            more[:20] += 0.3 * (outcome == "claim")
            frame = frame.hstack([pl.Series(f"x{at}", own) for at, own in enumerate(more)])
        return frame

    @cached_property
    def pandas(self):
        return self.frame.to_pandas()

    @cached_property
    def x(self):
        """For LightGBM, with its categories coded."""
        table = self.pandas.drop(columns="outcome")
        return table.astype(dict.fromkeys(["region", "vehicle", "channel"], "category"))

    @cached_property
    def y(self):
        return self.pandas["outcome"].astype("category").cat.codes.to_numpy()

    @cached_property
    def premium(self):
        return self.frame["premium"].to_numpy()

    @cached_property
    def model(self):
        return lk.Scorecard.fit(self.frame, "outcome", categorical="vehicle")

    @cached_property
    def bayes(self):
        return lk.NaiveBayes.fit(self.frame, "outcome", categorical="vehicle")

    @cached_property
    def booster(self):
        import lightgbm

        rows = (
            2000 if self.shape in ("classes", "columns") else 20_000
        )  # Its trees are no larger for more.
        return lightgbm.LGBMClassifier(verbose=-1).fit(self.x[:rows], self.y[:rows])

    @cached_property
    def loss(self):
        (self.folder / "loss.csv").write_text(LOSS)
        return lk.Loss.read(self.folder / "loss.csv", refer=60)

    @cached_property
    def chances(self):
        return self.model.predict_proba(self.frame)

    @cached_property
    def case(self):
        return self.frame.drop("outcome").row(0, named=True)

    @cached_property
    def surveyed(self):
        rows = np.arange(self.rows)
        return self.frame.with_columns(stratum=rows % 10, cluster=rows % 200, weight=1.0 + rows % 7)

    @cached_property
    def lists(self):
        """Baskets of about 8 of 2,000 items, some of which go together."""
        items = self.random.zipf(1.15, (self.rows, 8)) % 2000
        items[::5, 1] = items[::5, 0] + 1
        return items.tolist()

    @cached_property
    def baskets(self):
        return lk.Baskets(self.lists)

    @cached_property
    def rules(self):
        return lk.rules(self.baskets, 0.002)

    @cached_property
    def mail(self):
        """A message for every 20 rows, in two mailboxes."""
        for kind in "spam", "ham":
            (self.folder / kind).write_bytes(b"".join(_letters(kind, self.rows // 40, 1)))
        return {kind: self.folder / kind for kind in ("spam", "ham")}

    @cached_property
    def filter(self):
        (own := lk.SpamFilter(self.folder / "mail.db")).train(**self.mail)
        return own

    @cached_property
    def csv(self):
        self.frame.write_csv(self.folder / "t.csv")
        return self.folder / "t.csv"

    @cached_property
    def saved(self):
        self.model.save(self.folder / "model.json")
        return self.folder / "model.json"

    @cached_property
    def lines(self):
        (self.folder / "b.csv").write_text("\n".join(",".join(map(str, own)) for own in self.lists))
        return self.folder / "b.csv"
