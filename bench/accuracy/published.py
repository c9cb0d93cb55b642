"""The TCA and JDA rows of Wang et al. (ACM MM 2018) and Long et al. (ICCV 2013)."""

from pathlib import Path

from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

from bench import datasets
from tcakit import JDA, TCA

# Each task's printed accuracy for TCA, and for JDA.
OFFICE = {
    "C→A": (45.6, 43.1),
    "C→W": (39.3, 39.3),
    "C→D": (45.9, 49.0),
    "A→C": (42.0, 40.9),
    "A→W": (40.0, 38.0),
    "A→D": (35.7, 42.0),
    "W→C": (31.5, 33.0),
    "W→A": (30.5, 29.8),
    "W→D": (91.1, 92.4),
    "D→C": (33.0, 31.2),
    "D→A": (32.8, 33.4),
    "D→W": (87.5, 89.2),
}
DIGITS = {"USPS→MNIST": (51.05, 59.65), "MNIST→USPS": (56.28, 67.28)}


def accuracy(adapter: TCA | JDA, task: datasets.Task, unit_rows: bool) -> float:
    Zs, Zt = adapter.adapt(task.Xs, task.Xt, task.ys)
    if unit_rows:
        Zs, Zt = normalize(Zs), normalize(Zt)
    return 100 * KNeighborsClassifier(1).fit(Zs, task.ys).score(Zt, task.yt)


def run(data: Path) -> bool:
    """Prints each cell beside the paper's, and says whether all match."""
    print("| task | TCA | printed | JDA | printed |\n|---|---|---|---|---|")
    matches = []
    for task in [*datasets.office_caltech(data), *datasets.digits(data)]:
        office = task.name in OFFICE
        count, kernel, weight = (30, "linear", 1) if office else (100, "primal", 0.1)
        # The papers scale the MMD matrix to norm 1, as JDA does here and TCA does not.
        mu = weight * (1 / len(task.ys) + 1 / len(task.yt))
        tca = accuracy(TCA(count, kernel=kernel, mu=mu), task, unit_rows=office)
        jda = accuracy(JDA(count, kernel=kernel, mu=weight), task, unit_rows=True)
        printed = (OFFICE | DIGITS)[task.name]
        # Wang et al. rounded twice: 32.947 is printed as 33.0.
        slack = 0.055 if office else 0.005
        matches += [abs(tca - printed[0]) <= slack, abs(jda - printed[1]) <= slack]
        print(f"| {task.name} | {tca:.2f} | {printed[0]} | {jda:.2f} | {printed[1]} |", flush=True)
    print(f"\n{sum(matches)} of {len(matches)} cells match")
    return all(matches)
