"""When ``diagnose`` warns, and what it advises. docs/judging.md has the record of both."""

from dataclasses import dataclass
from typing import Any

from tcakit._judging.diagnosis import Diagnosis, Measures, describe_shares, share_changes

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
class Context:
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


def _disagreement(found: Diagnosis, context: Context) -> str | None:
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


def _class_shares(found: Diagnosis, context: Context) -> str | None:
    moved = sum(map(abs, share_changes(found).values())) / 2
    misplaced = -_fall(found, "share_error")
    if moved <= CHANGED_SHARES or misplaced <= MISPLACED_SHARE:
        return None
    settings = [getattr(step, "class_shares", "absent") for step in context.steps]
    can_estimate = any(not hasattr(s, "items") and s in (None, "auto") for s in settings)
    setting = ", or set class_shares='estimate'" if can_estimate else ""
    return (
        f"the class shares seem to have changed ({describe_shares(found)}), and adapting moves "
        f"{misplaced:.0%} of the predictions away from them; use TransferClassifier{setting}."
    )


def _lost_labels(found: Diagnosis, context: Context) -> str | None:
    seems_to_gain = _fall(found, "agreement") < 0
    allowed = LOST_SCORE_DESPITE_GAIN if seems_to_gain else LOST_SCORE
    if _fall(found, "source_score") > allowed:
        figure = f"the source score fell {_change(found, 'source_score')}"
    elif _fall(found, "balanced_score") > max(allowed, SURE_FALL * context.balanced_error):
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


def _collapsed(found: Diagnosis, context: Context) -> str | None:
    if not context.embeds:
        return None
    if found.variance_kept < min(COLLAPSED_VARIANCE, COLLAPSED_BESIDE_PCA * context.pca_variance):
        return (
            f"the embedding has collapsed: it keeps {found.variance_kept:.1%} of the input's "
            f"variance, where PCA keeps {context.pca_variance:.1%}; leave gamma at its default."
        )
    if found.dimensions < min(COLLAPSED_DIMENSIONS, context.input_dimensions / 2):
        return (
            f"the embedding has collapsed: it has {found.dimensions:.1f} effective dimensions, and "
            f"the input {context.input_dimensions:.1f}; set scaling='whiten', with n_components "
            "above 1."
        )
    return None


def shows_shift(measures: Measures) -> bool:
    return (
        measures.mmd_pvalue <= NO_SHIFT_PVALUE or measures.domain_score > 0.5 + NO_SHIFT_AUC_MARGIN
    )


def _no_shift(found: Diagnosis, context: Context) -> str | None:
    if shows_shift(found.before):
        return None
    pvalue, auc = found.before.mmd_pvalue, found.before.domain_score
    return (
        f"no shift to remove was detected (p = {pvalue:.2f}, domain AUC {auc:.2f}); "
        "a model on the raw features may do as well."
    )


def _dead_columns(found: Diagnosis, context: Context) -> str | None:
    if found.drift is None or not (dead := found.drift._dead()):
        return None
    return (
        f"the columns {dead[:10]} vary in the source but are dead in the target, and no adapting "
        "brings back what they held; mend them, or drop them from both domains and fit again."
    )


def _new_levels(found: Diagnosis, context: Context) -> str | None:
    if found.drift is None or not (columns := found.drift._mostly_new()):
        return None
    return (
        f"in the columns {columns[:10]}, most of the target's rows have a level that the source "
        "lacks; if those are other names for its levels, spell them as the source does."
    )


def _unknown_rows(found: Diagnosis, context: Context) -> str | None:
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


def warnings_for(found: Diagnosis, context: Context) -> dict[str, str]:
    messages = {key: check(found, context) for key, check in CHECKS.items()}
    return {key: message for key, message in messages.items() if message is not None}
