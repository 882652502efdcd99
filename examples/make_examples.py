"""Write the synthetic files in this folder. No row describes a real person.

Run it from anywhere: ``python examples/make_examples.py [FOLDER]``.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

PURPOSES = {
    "car": -0.3,
    "home repair": -0.2,
    "furniture": 0,
    "education": 0.1,
    "debt consolidation": 0.45,
    "small business": 0.7,
}
EMPLOYMENTS = {"permanent": -0.25, "fixed term": 0.3, "self-employed": 0.35, "retired": -0.3}
HOUSING = {"owner": -0.35, "mortgage": -0.1, "renting": 0.2, "with family": 0.25}
STAPLES = [
    "milk", "bread", "eggs", "apples", "butter", "coffee", "yogurt", "onions", "rice", "soap",
    "juice", "bananas", "potatoes", "carrots", "chocolate", "flour", "honey", "batteries",
]  # fmt: skip
MEALS = [("pasta", "tomato sauce", "parmesan"), ("tea", "biscuits"), ("nachos", "salsa", "beer")]
LOSS = "action,repaid,defaulted\napprove,0,0.6 * amount\ndecline,0.12 * amount,0\n"


def applications(count, seed, first_number=1):
    """Applications with outcomes. Risk has thresholds, an interaction and an informative blank."""
    random = np.random.default_rng(seed)

    def draw(effects, shares):
        chosen = random.choice(len(effects), count, p=shares)
        return np.array(list(effects))[chosen], np.array(list(effects.values()))[chosen]

    purpose, purpose_risk = draw(PURPOSES, [0.28, 0.17, 0.15, 0.08, 0.22, 0.10])
    employment, employment_risk = draw(EMPLOYMENTS, [0.62, 0.16, 0.14, 0.08])
    housing, housing_risk = draw(HOUSING, [0.17, 0.33, 0.40, 0.10])
    care = random.normal(size=count)  # Unobserved, and behind several columns at once.
    income = np.round(
        random.lognormal(10.55, 0.42, count) * np.where(employment == "retired", 0.7, 1), -2
    )
    amount = np.clip(np.round(income * random.lognormal(-1.7, 0.6, count), -2), 500, 50_000)
    months = 12 * np.clip(np.round(np.log2(amount / 1000) + random.normal(0, 0.9, count)), 1, 6)
    years_in_job = np.minimum(
        random.gamma(1.4, np.where(employment == "permanent", 5, 2)), 40
    ).astype(int)
    late_payments = random.poisson(np.exp(-1.1 - 0.9 * care))
    card_use = np.round(1 / (1 + np.exp(0.5 + 0.9 * care + random.normal(0, 0.8, count))), 2)
    undeclared = random.random(count) < np.where(employment == "self-employed", 0.2, 0.03)
    burden = amount / months * 12 / income
    log_odds = (
        -3.1 + purpose_risk + employment_risk + housing_risk - 0.5 * care
        + 0.55 * np.minimum(late_payments, 3) + 1.0 * (card_use > 0.75) + 7 * np.minimum(burden, 0.25)
        + 0.012 * (months - 36) + 0.6 * (years_in_job < 1) + 0.5 * undeclared
        + 1.1 * ((purpose == "debt consolidation") & (card_use > 0.55))
    )  # fmt: skip
    defaulted = random.random(count) < 1 / (1 + np.exp(-log_odds))
    return pl.DataFrame({
        "application": [f"A{number:05}" for number in range(first_number, first_number + count)],
        "amount": amount.astype(int),
        "months": months.astype(int),
        "purpose": purpose,
        "income": pl.Series(income.astype(int)).scatter(np.flatnonzero(undeclared), None),
        "employment": employment,
        "years_in_job": years_in_job,
        "housing": housing,
        "late_payments": late_payments,
        "card_use": card_use,
        "outcome": np.where(defaulted, "defaulted", "repaid"),
    })  # fmt: skip


def shopping(count, seed):
    """Baskets of very different sizes. Only the items of one meal go together."""
    random = np.random.default_rng(seed)
    goods, baskets = [*STAPLES, *(item for meal in MEALS for item in meal)], []
    shares = 1 / np.arange(3, len(goods) + 3)
    for size in np.minimum(random.geometric(0.28, count), 20):
        basket = set(random.choice(goods, size, replace=False, p=shares / shares.sum()))
        for meal in MEALS:
            if random.random() < 0.04:
                basket |= {item for item in meal if random.random() < 0.8}
        baskets.append(sorted(map(str, basket)))
    return baskets


def lifetimes(count, seed):
    """Parts on a test that stops at 1,000 hours. Their lives are Weibull, and differ by supplier."""
    random = np.random.default_rng(seed)
    supplier = random.integers(0, 3, count)
    lives = np.ceil(random.weibull(1.8, count) * np.array([800, 900, 1200])[supplier]).astype(int)
    return pl.DataFrame({
        "supplier": np.array(["A", "B", "C"])[supplier],
        "hours": np.minimum(lives, 1000),
        "failed": (lives <= 1000).astype(int),
    })  # fmt: skip


TOPICS = {
    "billing": "invoice refund charged twice card payment receipt price overdue",
    "delivery": "parcel late courier tracking address damaged box arrived missing",
    "login": "password locked reset code account browser error link expired",
    "spam": "winner prize free cash claim urgent offer cheap pills guaranteed click lottery",
    "ham": "meeting agenda draft minutes lunch review budget slides tuesday report notes thanks",
}
FILLER = "the a my your please we you it is was for and today again about this with now have not"


def _words(random, topic, count):
    """Mostly filler, some words of the topic, and a few of any."""
    pools = FILLER.split(), TOPICS[topic].split(), " ".join(TOPICS.values()).split()
    return " ".join(random.choice(pools[own]) for own in random.choice(3, count, p=[0.6, 0.3, 0.1]))


def tickets(count, seed):
    """Requests for help, as strings of words, and the team that dealt with each."""
    random = np.random.default_rng(seed)
    teams = random.choice(list(TOPICS)[:3], count)
    return pl.DataFrame({
        "days_since_order": random.poisson(np.where(teams == "delivery", 6, 9)),
        "request": [_words(random, team, random.integers(4, 14)) for team in teams],
        "team": teams,
    })  # fmt: skip


def letters(kind, count, seed):
    """Messages of the kind "spam" or "ham", each with the line that starts it in an mbox."""
    random = np.random.default_rng(seed)
    return [
        (
            f"From {(sender := f'sender{random.integers(40)}@example.com')} Mon Jan  5 09:00:00 2026\n"
            f"From: {sender}\nMessage-ID: <{random.integers(10**12)}@example.com>\n"
            f"Subject: {_words(random, kind, 4)}\n\n{_words(random, kind, 30)}\n\n"
        ).encode()
        for _ in range(count)
    ]


def main(folder):
    applications(5000, seed=1).write_csv(folder / "loans.csv")
    applications(200, seed=2, first_number=5001).drop("outcome").write_csv(
        folder / "applicants.csv"
    )
    (folder / "loss.csv").write_text(LOSS, encoding="utf-8")
    lifetimes(300, seed=4).write_csv(folder / "parts.csv")
    lines = "".join(",".join(basket) + "\n" for basket in shopping(3000, seed=3))
    (folder / "baskets.csv").write_text(lines, encoding="utf-8")
    tickets(600, seed=5).write_csv(folder / "tickets.csv")
    boxes = {
        "junk": letters("spam", 60, seed=6),
        "kept": letters("ham", 60, seed=7),
        "new": letters("ham", 2, seed=8) + letters("spam", 2, seed=9),
    }
    for name, mail in boxes.items():
        (folder / f"{name}.mbox").write_bytes(b"".join(mail))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
