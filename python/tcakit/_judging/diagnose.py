"""Evidence on whether adapting helped, from no target label."""

from dataclasses import replace
from typing import Any

import numpy as np

from tcakit._base.checks import integer, seed_of
from tcakit._base.docs import shared_docs
from tcakit._base.types import Rows
from tcakit._input.arguments import Arguments, of_adapt
from tcakit._input.dataset import with_labels
from tcakit._input.labels import LabelUse
from tcakit._input.matrices import row_count, take_rows
from tcakit._judging.candidates import linear_baseline
from tcakit._judging.diagnosis import COLLAPSED_VARIANCE, Diagnosis, Evidence, warnings_for
from tcakit._judging.drift import column_drift
from tcakit._judging.geometry import (
    dimensions,
    measure_shift,
    narrow_pair,
    pca_variance,
    variance_kept,
)
from tcakit._judging.reference import (
    FOLDS,
    SourceLabels,
    fit_reference,
    own_reference,
    risks_of,
    with_scores,
)
from tcakit._judging.stages import label_kind_of, predictor_of, sample_rows, source_domains, stages
from tcakit._predictors.base import Predictor

FEWEST_ROWS = 2 * FOLDS
# More columns than this would take column_drift several seconds.
MOST_COLUMNS = 5000


def _source_labels(model: Any, arguments: Arguments, picked: Rows) -> SourceLabels:
    data = with_labels(None, arguments, LabelUse(label_kind_of(model)))
    labelled = data.fully_labelled[picked]
    if labelled.sum() < FEWEST_ROWS:
        raise ValueError(f"diagnose needs {FEWEST_ROWS} labelled rows or more, but ys has too few")
    return SourceLabels(labelled, data.labels(picked[labelled]), data.coding.classes is not None)


def _with_missing(labels: SourceLabels | None) -> Any:
    """A label or a missing value for each sampled source row."""
    if labels is None:
        return None
    y = np.ma.masked_all((len(labels.labelled), *labels.y.shape[1:]), labels.y.dtype)
    y[labels.labelled] = labels.y
    return y


@shared_docs
def diagnose(
    model: Any, Xs: Any, Xt: Any, ys: Any = None, *, max_rows: int = 2000, random_state: Any = None
) -> Diagnosis:
    """Compare the source and the target before and after adapting. Print the result.

    With ``ys``, it also fits a transfer predictor as a reference. Adapting has probably done harm
    if it moves the model's predictions away from the reference's. A transfer predictor is
    checked for unknown rows, and against its own unadapted model. The columns that changed most are
    named. Several sources are measured as one. No label of the target is needed.

    Parameters
    ----------
    model : estimator
        An adapter, an adapted or transfer predictor, or a pipeline that holds one. If it is not
        fitted, a clone is. In a pipeline, "before" is what the first adapting step is given. A bare
        adapter is judged with 5 nearest neighbours.
    $Xs_Xt
    ys : array of shape (n_source_rows,), or list of arrays, optional
        The sources' labels. Without them, an adapter's loss of class information is not seen.
    max_rows : int, default=2000
        The most rows of the sources, and of the target, to measure.
    random_state : int or NumPy generator, optional
        The seed of the sampled rows and the folds. None is a fixed seed.

    Returns
    -------
    Diagnosis
        The measures before and after, the estimated class shares, and any warnings.

    Examples
    --------
    >>> import numpy as np
    >>> from tcakit import TCA, diagnose
    >>> ys, yt = np.arange(300) < 150, np.arange(300) < 6
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 300, 5))
    >>> published = TCA(2, class_shares=None)
    >>> found = diagnose(published, Xs + 3 * ys[:, None], Xt + 3 * yt[:, None], ys)
    >>> "class_shares" in found.warnings, found.class_shares[True] < 0.05
    (True, True)
    """
    arguments = of_adapt(Xs, Xt, ys)
    sources = source_domains(arguments)
    sizes = len(sources), row_count(Xt, "Xt")
    if min(integer("max_rows", max_rows), *sizes) < FEWEST_ROWS:
        raise ValueError(f"diagnose needs {FEWEST_ROWS} rows or more in Xs, Xt and max_rows")
    seed = seed_of(random_state)
    rng = np.random.default_rng(seed)
    picked = [sample_rows(size, max_rows, rng) for size in sizes]
    labels = None if ys is None else _source_labels(model, arguments, picked[0])
    staged = stages(model, Xs, Xt, ys)
    raw, embedded = (
        narrow_pair(source[picked[0]], target[picked[1]])
        for source, target in (staged.before, staged.after)
    )
    embeds = not isinstance(staged.steps[-1], Predictor)

    before = measure_shift(raw[0], raw[1], seed, in_any_unit=True)
    after = measure_shift(embedded[0], embedded[1], seed)
    found = Diagnosis(before, after, variance_kept(raw, embedded), dimensions(*embedded), {})
    error = 0.0
    if labels is not None and embeds:
        reference = fit_reference(raw[0], raw[1], sources[picked[0]], labels, seed)
        found, error = with_scores(
            found, predictor_of(model), [raw, embedded], labels, reference, seed
        )
    elif labels is not None:
        plain = linear_baseline(raw[0], labels.are_classes, balanced=True)
        found, _ = with_scores(found, plain, [raw], labels, own_reference(staged, picked[1]), seed)

    if staged.before[0].shape[1] <= MOST_COLUMNS:
        source, target = map(take_rows, staged.given, picked)
        found = replace(found, drift=column_drift(source, target, _with_missing(labels)))
    if not embeds and (
        risks := risks_of(staged.steps[-1], take_rows(staged.last_target, picked[1]))
    ):
        found = replace(found, **risks._asdict())

    keeps_little = embeds and found.variance_kept < COLLAPSED_VARIANCE
    by_pca = pca_variance(raw, embedded[0].shape[1]) if keeps_little else 1.0
    evidence = Evidence(staged.steps, embeds, dimensions(*raw), by_pca, error)
    return replace(found, warnings=warnings_for(found, evidence))
