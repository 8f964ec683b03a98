"""The loop of fitting, predicting and selecting rows for a model or a person to label."""
