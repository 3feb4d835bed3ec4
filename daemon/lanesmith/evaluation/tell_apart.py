"""How well a classifier sorts generated passages from mappers', on songs that it has not seen."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from lanesmith.evaluation.comparison import Comparison
from lanesmith.evaluation.passages import GROUPS

FEWEST_SONGS = 4  # one for each fold
# With fewer, the trees can hardly split, and 0.5 would praise any model.
FEWEST_PASSAGES = 50
FEATURE_SETS = {**{group: (group,) for group in GROUPS}, "all": GROUPS}


class TellApart:
    """The classifier's verdicts on the comparisons of one seed."""

    def __init__(self, comparisons: Sequence[Comparison]) -> None:
        charts = [chart for each in comparisons for chart in (each.made, each.human)]
        passages = [len(chart.passages["lanes"]) for chart in charts]
        self._is_made = np.repeat([True, False] * len(comparisons), passages)
        self._song = np.repeat([each.song for each in comparisons], 2).repeat(passages)
        self._keys = np.repeat([each.keys for each in comparisons], 2).repeat(passages)
        self._chance_made: dict[str, np.ndarray] = {}
        if self._is_enough(np.ones_like(self._is_made), FEWEST_SONGS):
            features = {
                group: np.array([row for chart in charts for row in chart.passages[group]])
                for group in GROUPS
            }
            for name, groups in FEATURE_SETS.items():
                self._chance_made[name] = self._judge(np.hstack([features[g] for g in groups]))

    def _is_enough(self, chosen: np.ndarray, songs: int) -> bool:
        sides = (self._song[chosen & side] for side in (self._is_made, ~self._is_made))
        return all(len(side) >= FEWEST_PASSAGES and len(set(side)) >= songs for side in sides)

    def _judge(self, features: np.ndarray) -> np.ndarray:
        return cross_val_predict(
            HistGradientBoostingClassifier(max_iter=60, early_stopping=False, random_state=0),
            features,
            self._is_made,
            groups=self._song,
            cv=GroupKFold(FEWEST_SONGS),
            method="predict_proba",
        )[:, 1]

    def auc(self, feature_set: str, keys: int | None = None) -> float | None:
        """0.5 is a guess, and 1 is always right. None where there are too few charts to say."""
        chosen = np.ones_like(self._is_made) if keys is None else self._keys == keys
        if not self._chance_made or not self._is_enough(chosen, 1):
            return None
        return float(roc_auc_score(self._is_made[chosen], self._chance_made[feature_set][chosen]))
