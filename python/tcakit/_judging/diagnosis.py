"""What ``diagnose`` gives, and when it warns. docs/judging.md has the record of the warnings."""

from dataclasses import dataclass, field
from textwrap import fill
from typing import Any

import numpy as np

from tcakit._judging.drift import ColumnDrift

# More than these would not fit on a line.
MOST_SHOWN_CLASSES, MOST_SHOWN_COLUMNS = 5, 3


@dataclass(frozen=True)
class Measures:
    """How the source and the target lie in one space, and how a model does there.

    The reference is a ``TransferClassifier`` or ``TransferRegressor`` fitted on the same rows. A
    figure is None where it does not apply, as all but the first three are without labels.

    Attributes
    ----------
    mmd : float
        The squared maximum mean discrepancy between the domains, as :func:`mmd_test` takes it by
        default. It is near 0 if they are alike.
    mmd_pvalue : float
        The p-value of a permutation test of the MMD. A small one says that the domains differ.
    domain_score : float
        The AUC of telling a row's domain from its neighbours'. It is 0.5 at chance, and no less.
    source_score : float or None
        Cross-validated accuracy or R² on the source.
    balanced_score : float or None
        Cross-validated balanced accuracy on the source, in which a rare class counts in full.
    agreement : float or None
        The share of the target's rows predicted as the reference does. For real targets it is
        1 − the mean squared difference from the reference / the variance of ``ys``.
    share_error : float or None
        The share of the target's predictions that must change to give the estimated class shares.
    """

    mmd: float
    mmd_pvalue: float
    domain_score: float
    source_score: float | None
    balanced_score: float | None = None
    agreement: float | None = None
    share_error: float | None = None


@dataclass(frozen=True)
class Diagnosis:
    """The result of :func:`diagnose`. Printing it gives a summary.

    Attributes
    ----------
    before : Measures
        The figures on the adapter's input. ``mmd``, ``mmd_pvalue`` and ``domain_score`` say how far
        apart the domains are. ``source_score``, ``balanced_score``, ``agreement`` and
        ``share_error`` say how a model does there. ``help(found.before)`` defines each.
    after : Measures
        The same figures on the embedding or, for a transfer predictor, on its output.
    variance_kept : float
        The share of the variance within the domains that a linear map recovers.
    dimensions : float
        The embedding's effective number of dimensions, (Σσ²)² / Σσ⁴.
    warnings : dict
        A message for each of "disagreement", "class_shares", "lost_labels", "collapsed",
        "no_shift", "dead_columns", "new_levels" and "unknown_rows" that applies.
    source_shares : dict
        Each class's share of the source's sampled rows. It is empty without classes.
    class_shares : dict
        Each class's estimated share of the target. It is empty without classes.
        :func:`tcakit.plot.class_shares` draws both.
    drift : ColumnDrift or None
        What :func:`column_drift` finds in the adapter's input, unless it has over 5,000 columns.
    unknown_share : float or None
        For a transfer predictor, the share of the target's rows whose novelty is over 0.99.
    overruled_share : float or None
        For a transfer predictor, the share of the target's rows that look like the source's, but
        on which adapting overrules a sure answer of the unadapted model.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import DomainScaler, diagnose
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 100, 3))
    >>> found = diagnose(DomainScaler(), Xs, Xt + 4)
    >>> found.before.domain_score > 0.9, found.after.domain_score < 0.6, found.warnings
    (True, True, {})
    """

    before: Measures
    after: Measures
    variance_kept: float
    dimensions: float
    warnings: dict[str, str]
    source_shares: dict[Any, float] = field(default_factory=dict)
    class_shares: dict[Any, float] = field(default_factory=dict)
    drift: ColumnDrift | None = field(default=None, repr=False, compare=False)
    unknown_share: float | None = None
    overruled_share: float | None = None

    def __str__(self) -> str:
        titles = {
            "mmd": "MMD²",
            "mmd_pvalue": "  p-value",
            "domain_score": "domain AUC (0.5 is chance)",
            "source_score": "source score",
            "balanced_score": "  balanced over classes",
            "agreement": "agreement with reference",
        }
        rows = [(t, getattr(self.before, n), getattr(self.after, n)) for n, t in titles.items()]
        lines = [f"{'':28}{'before':>9}{'after':>9}"]
        for title, before, after in [*rows, ("variance kept", 1.0, self.variance_kept)]:
            if before is not None:
                lines.append(
                    f"{title:28}{before:9.4f}" + ("" if after is None else f"{after:9.4f}")
                )
        notes = [f"Warning: {message}" for message in self.warnings.values()]
        notes = notes or ["No warning. That is no proof that the target gains."]
        if self.class_shares and "class_shares" not in self.warnings:
            lines.append(fill(f"Estimated class shares: {describe_shares(self)}.", 100))
        if self.drift is not None and (changed := self.drift.changed[:MOST_SHOWN_COLUMNS]):
            worst = [f"{c!r} ({kind})" for c, kind in zip(changed, self.drift.kinds, strict=False)]
            lines.append(fill(f"The columns that changed most: {', '.join(worst)}.", 100))
        return "\n".join(lines + notes)


def share_changes(found: Diagnosis) -> dict[Any, float]:
    return {c: share - found.source_shares.get(c, 0) for c, share in found.class_shares.items()}


def describe_shares(found: Diagnosis) -> str:
    """The classes whose share changes most."""
    changes = share_changes(found)
    shown = sorted(changes, key=lambda c: -np.round(abs(changes[c]), 9))[:MOST_SHOWN_CLASSES]
    parts = [
        f"{c!r} from {found.source_shares.get(c, 0):.0%} to {found.class_shares[c]:.0%}"
        for c in shown
    ]
    more = len(changes) - len(shown)
    return ", ".join(parts) + (f", and {more} more" if more else "")


# The reference errs too, so agreement must fall by more than the 3 points that count as a loss.
LOST_AGREEMENT = 0.07
# Estimates stray by up to about this much where the shares have not changed.
CHANGED_SHARES = 0.1
# A change of shares is harmless unless adapting moves this many predictions away from them.
MISPLACED_SHARE = 0.05
# Cross-validated scores of equally good spaces differ by a few points.
LOST_SCORE = 0.05
# Where the target seems to gain, a smaller fall on the source is most often a false alarm.
LOST_SCORE_DESPITE_GAIN = 0.15
# Chance decides a rare class's recall, so its fall must also be this many standard errors.
SURE_FALL = 2
# Text spreads its variance thinly, so little must be kept both outright and beside PCA.
COLLAPSED_VARIANCE, COLLAPSED_BESIDE_PCA = 0.1, 0.25
# An embedding with fewer effective dimensions is nearer to a line than to a plane.
COLLAPSED_DIMENSIONS = 1.5
# A predictor that overrules its source on more such rows than this has most often lost.
OVERRULED_SHARE = 0.03
# Chance gives 1% of the rows, and a few more in a small target.
UNKNOWN_SHARE = 0.04
# The customary level of a test.
NO_SHIFT_PVALUE = 0.05
# The MMD can miss a shift between standardised domains, so the AUC must also be near chance.
NO_SHIFT_AUC_MARGIN = 0.1


@dataclass(frozen=True)
class Evidence:
    """What the warnings need beyond the figures of the diagnosis."""

    steps: list[Any]
    embeds: bool  # A transfer predictor has no embedding to collapse.
    input_dimensions: float
    pca_variance: float  # What as many principal components keep; 1 if it was not needed.
    balanced_error: float  # The standard error of the balanced score's fall.


def _fall(found: Diagnosis, measure: str) -> float:
    before, after = getattr(found.before, measure), getattr(found.after, measure)
    return 0.0 if before is None or after is None else before - after


def _change(found: Diagnosis, measure: str) -> str:
    return f"from {getattr(found.before, measure):.2f} to {getattr(found.after, measure):.2f}"


def _reference(found: Diagnosis) -> str:
    return "TransferClassifier" if found.source_shares else "TransferRegressor"


def _disagreement(found: Diagnosis, evidence: Evidence) -> str | None:
    if (found.overruled_share or 0) > OVERRULED_SHARE:
        return (
            f"adapting may have done harm: on {found.overruled_share:.0%} of the target it "
            "overrules the unadapted model, though those rows look like the source's; label a few "
            "rows, and compare the two."
        )
    if _fall(found, "agreement") <= LOST_AGREEMENT:
        return None
    return (
        f"adapting has probably done harm: agreement with {_reference(found)} on the target fell "
        f"{_change(found, 'agreement')}; use {_reference(found)}, or do not adapt."
    )


def _class_shares(found: Diagnosis, evidence: Evidence) -> str | None:
    moved = sum(map(abs, share_changes(found).values())) / 2
    misplaced = -_fall(found, "share_error")
    if moved <= CHANGED_SHARES or misplaced <= MISPLACED_SHARE:
        return None
    settings = [getattr(step, "class_shares", "absent") for step in evidence.steps]
    can_estimate = any(not hasattr(s, "items") and s in (None, "auto") for s in settings)
    setting = ", or set class_shares='estimate'" if can_estimate else ""
    return (
        f"the class shares seem to have changed ({describe_shares(found)}), and adapting moves "
        f"{misplaced:.0%} of the predictions away from them; use TransferClassifier{setting}."
    )


def _lost_labels(found: Diagnosis, evidence: Evidence) -> str | None:
    seems_to_gain = _fall(found, "agreement") < 0
    allowed = LOST_SCORE_DESPITE_GAIN if seems_to_gain else LOST_SCORE
    if _fall(found, "source_score") > allowed:
        figure = f"the source score fell {_change(found, 'source_score')}"
    elif _fall(found, "balanced_score") > max(allowed, SURE_FALL * evidence.balanced_error):
        figure = f"the source's balanced score fell {_change(found, 'balanced_score')}"
    else:
        return None
    if seems_to_gain:
        advice = (
            f". Yet agreement with {_reference(found)} on the target rose "
            f"{_change(found, 'agreement')}, so this may be the price of removing the shift; "
            "change nothing unless compare shows a gain."
        )
    else:
        advice = f"; use {_reference(found)}, or raise n_components."
    return f"class or target information was lost: {figure}{advice}"


def _collapsed(found: Diagnosis, evidence: Evidence) -> str | None:
    if not evidence.embeds:
        return None
    if found.variance_kept < min(COLLAPSED_VARIANCE, COLLAPSED_BESIDE_PCA * evidence.pca_variance):
        return (
            f"the embedding has collapsed: it keeps {found.variance_kept:.1%} of the input's "
            f"variance, where PCA keeps {evidence.pca_variance:.1%}; leave gamma at its default."
        )
    if found.dimensions < min(COLLAPSED_DIMENSIONS, evidence.input_dimensions / 2):
        return (
            f"the embedding has collapsed: it has {found.dimensions:.1f} effective dimensions, and "
            f"the input {evidence.input_dimensions:.1f}; set scaling='whiten', with n_components "
            "above 1."
        )
    return None


def shows_shift(measures: Measures) -> bool:
    return (
        measures.mmd_pvalue <= NO_SHIFT_PVALUE or measures.domain_score > 0.5 + NO_SHIFT_AUC_MARGIN
    )


def _no_shift(found: Diagnosis, evidence: Evidence) -> str | None:
    if shows_shift(found.before):
        return None
    pvalue, auc = found.before.mmd_pvalue, found.before.domain_score
    return (
        f"no shift to remove was detected (p = {pvalue:.2f}, domain AUC {auc:.2f}); "
        "a model on the raw features may do as well."
    )


def _dead_columns(found: Diagnosis, evidence: Evidence) -> str | None:
    if found.drift is None or not (dead := found.drift._dead()):
        return None
    return (
        f"the columns {dead[:10]} vary in the source but are dead in the target, and no adapting "
        "brings back what they held; mend them, or drop them from both domains and fit again."
    )


def _new_levels(found: Diagnosis, evidence: Evidence) -> str | None:
    if found.drift is None or not (columns := found.drift._mostly_new()):
        return None
    return (
        f"in the columns {columns[:10]}, most of the target's rows have a level that the source "
        "lacks; if those are other names for its levels, spell them as the source does."
    )


def _unknown_rows(found: Diagnosis, evidence: Evidence) -> str | None:
    if (found.unknown_share or 0) <= UNKNOWN_SHARE:
        return None
    return (
        f"{found.unknown_share:.0%} of the target's rows are stranger than 99% of the source's. "
        "They may be of a kind that the source lacks; find them with novelty, and label a few."
    )


CHECKS = {
    "dead_columns": _dead_columns,
    "new_levels": _new_levels,
    "unknown_rows": _unknown_rows,
    "disagreement": _disagreement,
    "class_shares": _class_shares,
    "lost_labels": _lost_labels,
    "collapsed": _collapsed,
    "no_shift": _no_shift,
}


def warnings_for(found: Diagnosis, evidence: Evidence) -> dict[str, str]:
    messages = {key: check(found, evidence) for key, check in CHECKS.items()}
    return {key: message for key, message in messages.items() if message is not None}
