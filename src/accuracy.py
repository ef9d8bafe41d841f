"""A run's cross-validated accuracy, beside the baselines."""

from augpitn.core.schema import Schema
from augpitn.core.trained import Trained
from augpitn.scoring.metrics import Score, score

MODEL = "model"


class Accuracy(Schema):
    method: str
    """How beats were held out."""
    scores: dict[str, dict[str, Score]]
    """By target, then by predictor: `model`, `mean` and `ridge`."""

    @classmethod
    def of(cls, trained: Trained) -> "Accuracy":
        held_out = trained.held_out
        scores = {
            target.name: {
                predictor: score(held_out.reference_mmhg[:, i], predicted[:, i])
                for predictor, predicted in held_out.predicted_mmhg.items()
            }
            for i, target in enumerate(trained.model.targets)
        }
        return cls(method=held_out.method, scores=scores)

    @property
    def warnings(self) -> list[str]:
        """A plain sentence for each target on which a baseline does as well as the model."""
        sentences = []
        for target, scores in self.scores.items():
            own = scores[MODEL].rmse_mmhg
            unbeaten = [name for name, s in scores.items() if name != MODEL and s.rmse_mmhg <= own]
            if unbeaten:
                sentences.append(
                    f"The model does not beat the {' or the '.join(unbeaten)} baseline "
                    f"on held-out {target.upper()} beats."
                )
        return sentences
