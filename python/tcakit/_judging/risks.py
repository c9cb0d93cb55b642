"""What a transfer predictor can see of its own likely loss, without the target's labels."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier

from tcakit import _core
from tcakit._predictors.base import Predictor

# A row is unknown above this novelty, and like the source's below the other.
UNKNOWN, FAMILIAR = 0.99, 0.9
# The unadapted classifier is sure of a row above this probability.
SURE = 0.8


class Risks(NamedTuple):
    """Shares of the target's rows."""

    unknown_share: float
    overruled_share: float


def risks_of(predictor: Predictor, target: Any) -> Risks | None:
    """None for a predictor that release 0.1.0 stored, which has no novelty."""
    try:
        _core.check_adaptable(predictor._fitted_model())
    except ValueError:
        return None
    source = predictor.domains_[-1]
    adapted, own = predictor.predict(target), predictor.predict(target, source)
    if is_classifier(predictor):
        classifier: Any = predictor
        differs = (adapted != own) & (classifier.predict_proba(target, source).max(axis=1) > SURE)
    else:
        gaps = np.abs(adapted - own) > own.std(axis=0)
        differs = gaps.reshape(len(own), -1).any(axis=1)
    # Overruling the source on rows that it does not know is what adapting is for.
    is_familiar = predictor.novelty(target, source) < FAMILIAR
    return Risks(
        float(np.mean(predictor.novelty(target) > UNKNOWN)), float(np.mean(differs & is_familiar))
    )
