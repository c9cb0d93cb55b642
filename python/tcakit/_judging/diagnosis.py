"""What ``diagnose`` gives."""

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
