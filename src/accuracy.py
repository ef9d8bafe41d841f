from augpitn.scoring.accuracy import Accuracy

__all__ = ["Accuracy"]
