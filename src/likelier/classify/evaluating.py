"""Holding a model's decisions against known classes, in memory that does not grow with the cases."""

import numpy as np

from likelier.classify.evidence import log_total
from likelier.classify.training import Outcomes, outcomes, unknown_note
from likelier.core import limits
from likelier.core.arrays import Ints
from likelier.core.errors import LikelierError
from likelier.core.words import listed, quoted
from likelier.decision.evaluation import Evaluation, assess
from likelier.decision.ledger import Ledger, Trial
from likelier.decision.policy import Policy, Stakes
from likelier.decision.quota import Queue, find_cut
from likelier.estimation.intervals import normal_quantile
from likelier.summaries.sample import Offer, sampled
from likelier.tables.batch import Batch
from likelier.tables.labels import LabelIndex
from likelier.tables.table import Table
from likelier.tables.types import NUMBER, TEXT
lazy from likelier.classify.model import Model

#: Cases times classes whose probabilities are held, to be ranked.
_RANKED_CELLS = 8_000_000

#: A ledger; and the rows with no class, followed by each feature's cells that training never saw.
type _Sums = tuple[Ledger, Ints]


def trial_of(
    model: Model, known: Outcomes, names: list[str], stakes: Stakes
) -> tuple[Trial, list[int]]:
    """And for each feature, the cells with a category that training never saw."""
    scored, index = model.score(known.batch, names), LabelIndex(model.classes)
    positions = [index.find(spelling) for spelling in known.spellings]
    truth = np.array([-1 if p is None else p for p in positions], dtype=np.int64)[known.codes]
    if (truth < 0).any():
        row = int(truth.argmin())
        raise LikelierError(
            f"{known.batch.place(row)}: the class {quoted(known.spellings[known.codes[row]])} "
            f"is not one that the model knows, which are {listed(model.classes)}."
        )
    return Trial(
        scored.scores - log_total(scored.scores), truth, known.weights, stakes
    ), scored.encoded.unseen


def evaluate(
    model: Model,
    table: Table,
    weights: str | None,
    policy: Policy,
    max_refer: float | str | None,
    level: float,
) -> Evaluation:
    max_refer = policy.quota(max_refer)
    normal_quantile(level)
    target = table.find(model.target, "which holds the true classes")
    names, wanted = model.reading(table)
    wanted = policy.wanted(table) | wanted | {target: TEXT} | ({weights: NUMBER} if weights else {})

    def judged(batch: Batch) -> tuple[Trial, Ints, list[int]]:
        known = outcomes(batch, target, weights)
        trial, unseen = trial_of(model, known, names, policy.stakes(table, known.batch))
        return trial, known.batch.positions, [known.unknown, *unseen]

    def queue(trial: Trial, positions: Ints) -> Queue:
        return Queue.of(trial.savings(policy), positions, trial.weights)

    cut = None
    if max_refer is not None:
        cut = find_cut(table, wanted, lambda batch: queue(*judged(batch)[:2]), max_refer)

    def offer(batch: Batch) -> Offer[Trial, _Sums]:
        trial, positions, counts = judged(batch)
        if cut is not None:
            trial = trial._replace(referred=queue(trial, positions).up_to(cut))
        return Offer(
            trial,
            positions,
            (Ledger.of(trial, policy), np.array(counts)),
            trial.weights if weights else None,
        )

    def add(one: _Sums, other: _Sums) -> _Sums:
        return one[0].merged(other[0]), one[1] + other[1]

    size = min(limits.SAMPLE_ROWS, _RANKED_CELLS // len(model.classes))
    sample, sums = sampled(table, wanted, offer, add, size, 0, among=0.7 * table.rows)
    ledger, counts = sums
    unknown, *unseen = counts.tolist()
    notes = [*table.notes, *unknown_note(target, unknown), *model.unseen_note(unseen)]
    if sample.held < sample.seen:
        notes.append(
            f"AUC, calibration and the curves come from a random sample of {sample.held:,} of the "
            f"{sample.seen:,} rows, and the other figures from all of them."
        )
    trial = Trial.joined(sample.rows)
    return assess(
        trial._replace(weights=sample.thinned(trial.weights)) if weights else trial,
        ledger,
        policy,
        level=level,
        setting="On {cases}",
        notes=notes,
    )
