"""The docstring entries that several public names share, each written once."""

import re
import textwrap
from typing import TypeVar

Documented = TypeVar("Documented")

ENTRIES = {
    "n_components": """
n_components : int, optional
    The number of columns in the embedding. None gives 30, or as many as exist. Asking for more
    than exist gives a warning.
""",
    "kernel_parameters": """
kernel : str or callable, default="rbf"
    How the likeness of two rows is measured. "linear", "rbf", "laplacian", "poly", "cosine" and
    "precomputed" are as in scikit-learn, and "exponential" is exp(−γ‖x − y‖₂). "primal" uses no
    kernel, and learns a linear map of the columns. A function takes two blocks of rows and
    returns their block of the kernel matrix.
gamma : float, optional
    The kernel's γ. None gives 1 / the median non-zero distance between rows (squared for
    "rbf"), or 1 / n_features for "poly".
degree : float, default=3
    The degree of the "poly" kernel.
coef0 : float, default=1
    The constant term of the "poly" kernel.
""",
    "scaling": """
scaling : {"unit", "whiten"}, default="unit"
    "unit" gives each eigenvector length 1, so the first components vary most. "whiten" gives
    all components the same variance.
""",
    "n_landmarks": """
n_landmarks : int, optional
    None gives an exact fit, whose time grows with the square of the rows. A number asks for the
    Nyström approximation, which takes the kernel against only that many rows, the landmarks.
""",
    "max_memory": """
max_memory : float, optional
    The bytes of working memory to stay within. None gives half of what the machine or container
    has free. A fit that needs more raises MemoryLimitError before its heavy work.
""",
    "solver_parameters": """
tol : float, optional
    The relative error to reach. None gives 1e-6, or 1e-4 for float32 data. With landmarks on
    some 50,000 rows or more, it follows the error of the approximation, up to 0.03.
max_passes : int, default=1000
    The most products with the kernel matrix in each solve. Running out of them gives a
    ConvergenceWarning.
""",
    "n_jobs": """
n_jobs : int, optional
    The number of threads. None follows OpenMP's limit and the container's quota, and -1 takes
    every processor.
""",
    "random_state": """
random_state : int or NumPy generator, optional
    The seed of the landmarks and of the solver's start. None is a fixed seed, so fits repeat.
""",
    "two_samples": """
X, Y : matrix or vector
    The two samples, with the same columns. With ``kernel="precomputed"``, they are each sample's
    rows of the kernel matrix of both.
""",
    "statistic_kernel": """
kernel : str, default="rbf"
    "linear", "rbf", "laplacian", "exponential", "poly", "cosine" or "precomputed", as for
    :class:`TCA`.
gamma : float, optional
    The kernel's γ. None chooses it as a fit on the rows of both samples would.
degree : float, default=3
    The power of the "poly" kernel.
coef0 : float, default=1
    The constant of the "poly" kernel.
""",
    "statistic_landmarks": """
n_landmarks : int, optional
    Approximates the kernel through so many random rows, in time that is linear in the rows. The
    statistic can only come out smaller. None is exact, in quadratic time.
""",
    "search_random_state": """
random_state : int or NumPy generator, optional
    The seed of the landmarks, the solver's start and the approximate search for neighbours.
    None is a fixed seed, so fits repeat.
""",
    "verbose": """
verbose : bool, default=False
    Whether to show a progress bar.
""",
    "landmarks": """
landmarks : matrix of shape (n_landmarks, n_features), optional
    Your own rows for the Nyström approximation, in place of ``n_landmarks``.
""",
    "class_shares": """
class_shares : "auto", "estimate", mapping or None, default="auto"
    The target's share of each class. Only the shift that a change in shares cannot explain is
    removed, so that no class is erased. "auto" allows for a change of ``y``'s classes or
    ranges if it clearly explains the shift, and otherwise is the same as None, the published
    method. "estimate" always does, and a mapping gives the share of each class.
""",
    "label_kernel": """
label_kernel : {"auto", "delta", "linear"}, default="auto"
    Whether ``y`` holds classes ("delta") or real values ("linear"). "auto" takes strings and
    whole numbers as classes.
""",
    "embedding_attributes": """
eigenvalues_ : array of shape (n_components_,)
    The variance that each component keeps for each unit of penalty, in descending order.
eigenvectors_ : array of shape (n, n_components_)
    The map from a row's kernel values to its components. It has a row for each fitted row, or
    for each landmark or Dask pivot, or with the "primal" kernel for each feature.
n_components_ : int
    The number of components found.
gamma_ : float or None
    The γ in use, or None for a kernel that has none.
report_ : Report
    How the fit was computed, whether it converged, and its time by phase.
""",
    "share_attributes": """
class_shares_ : array of shape (n_classes,) or (n_targets, n_classes)
    The share of each class in the target. It exists only if the fit allowed for class shares.
classes_ : array of shape (n_classes,)
    The classes in the order of ``class_shares_``. It exists only beside that.
""",
    "feature_attributes": """
n_features_in_ : int
    The number of columns in the fit.
feature_names_in_ : array of shape (n_features_in_,)
    The columns' names. It exists only if the fit's columns had names.
""",
    "X": """
X : matrix of shape (n_rows, n_features)
    The rows of all domains, as an array, a data frame or a SciPy sparse matrix.
""",
    "y": """
y : array of shape (n_rows,), optional
    Each row's class or value, with NaN or None where it is not known.
""",
    "sample_domain": """
sample_domain : array of shape (n_rows,), optional
    Each row's domain, as a number or a name. A negative number marks a target. Among named
    domains, a target is one that has few labels or none.
""",
    "labeled": """
labeled : boolean array of shape (n_rows,), optional
    The rows whose label may be read. By default all may, but for those of a negative domain with
    no missing label, which are taken for placeholders.
""",
    "sample_weight": """
sample_weight : array of shape (n_rows,), optional
    A weight for each row. A whole number counts as that many copies, and 0 leaves the row out.
""",
    "Xs_Xt": """
Xs : matrix of shape (n_source_rows, n_features), or list of matrices
    The source, which is the data that has labels. A list holds several sources.
Xt : matrix of shape (n_target_rows, n_features)
    The target, which is the data to be predicted. It has the source's columns.
""",
    "ys": """
ys : array of shape (n_source_rows,), or list of arrays
    The source's labels, or a list with the labels of each source.
""",
    "yt": """
yt : array of shape (n_target_rows,), optional
    Any labels that are known in the target, with NaN or None on its other rows. Among classes,
    a −1 that no source has marks a missing label too.
""",
    "Zs_Zt": """
Zs : array of shape (n_source_rows, n_components_), or list of arrays
    The source's embedding, or that of each source.
Zt : array of shape (n_target_rows, n_components_)
    The target's embedding.
""",
    "predictor_parameters": """
shift : "auto", "measurement" or "population", default="auto"
    What is known of the way in which a target differs. "measurement" says that the same kinds of
    thing were measured differently, so the shift is removed. "population" says that the columns
    mean what they did, so the source's function is kept. With "auto" the rows decide.
scale_columns : "auto" or bool, default="auto"
    Whether to bring the columns to one scale first, which may also compress heavy tails. "auto"
    does so if held-out source labels are then predicted clearly better.
n_landmarks : int, default=1000
    The number of points against which the kernel is taken. Time and memory grow with its square.
""",
    "predictor_seed": """
random_state : int or NumPy generator, optional
    The seed of the landmarks and of the sample of rows. None is a fixed seed, so fits repeat.
""",
    "predictor_attributes": """
domains_ : array of shape (n_domains,)
    The fit's domains, with the targets first.
scaled_columns_ : bool
    Whether the columns were brought to one scale.
report_ : Report
    The weights of the hypotheses, how much was adapted and why, and the time by phase.
""",
    "new_rows": """
X : matrix of shape (n_rows, n_features)
    Rows with the fit's columns. They may be a Dask array or data frame.
sample_domain : one domain, or an array of shape (n_rows,), optional
    Each row's domain, as the fit named it. By default the rows are the target's.
""",
    "score_parameters": """
X : matrix of shape (n_rows, n_features)
    Rows with the fit's columns. Of a Dask collection, only the predictions are gathered.
y : array with an entry for each row
    The true labels. A row whose label is NaN, None or masked does not count.
sample_weight : array of shape (n_rows,), optional
    How much each row counts.
sample_domain : one domain, or an array of shape (n_rows,), optional
    Each row's domain, as the fit named it. By default the rows are the target's.
allow_source : bool, default=True
    skada's scorers pass this. It changes nothing, as source rows are always allowed.
""",
    "scaler_arguments": """
X : matrix of shape (n_rows, n_features)
    The rows of all domains. It may be a Dask array or data frame, as may the other arguments.
y : array of shape (n_rows,), optional
    Among named domains, the target is the one whose labels are missing. No label's value is used.
sample_domain : array of shape (n_rows,), optional
    Each row's domain. A negative number marks a target. A domain needs two rows or more.
labeled : boolean array of shape (n_rows,), optional
    Among named domains, this tells the target in place of ``y``.
sample_weight : array of shape (n_rows,), optional
    A weight for each row. A whole number counts as that many copies, and 0 leaves the row out.
""",
    "corrector_arguments": """
X : matrix of shape (n_rows, n_features)
    The rows of all domains, with any categories and missing values. It may be a Dask array or data
    frame, as may the other arguments.
y : array of shape (n_rows,), optional
    Each row's label, with NaN or None where it is not known. The effects of classes are kept.
""",
    "kept_covariates": """
covariates : array or frame with a row for each row, optional
    Numbers or categories whose effects are to be kept, such as age and sex. If the fit had any,
    every later call needs them.
""",
    "scaled_rows": """
X : matrix of shape (n_rows, n_features)
    Rows with the fit's columns. They may be a Dask array or data frame.
sample_domain : one domain, or an array of shape (n_rows,), optional
    The rows' domains, which the fit must have seen. By default the rows are the target's; that is
    refused unless the fit had just one target, or just one domain.
""",
    "own_arguments": """
**own : dict
    The keywords that this method's :meth:`fit` alone takes, such as ``graph`` or ``covariates``.
""",
    "adapter_covariates": """
covariates : array with an entry or a row for each row of all domains, optional
    The causes of drift, for an adapter that is or holds :class:`MIDA`.
""",
    "stacked_weight": """
sample_weight : array, optional
    A weight for each row of the sources, and then for each row of the target.
""",
}

PLACEHOLDER = re.compile(r"^( *)\$(\w+)$", re.MULTILINE)


def shared_docs(documented: Documented) -> Documented:
    """Replace each line ``$name`` of a class's or function's docstring by ``ENTRIES[name]``."""
    if documented.__doc__:  # python -OO drops docstrings
        documented.__doc__ = PLACEHOLDER.sub(
            lambda line: textwrap.indent(ENTRIES[line[2]].strip(), line[1]), documented.__doc__
        )
    return documented
