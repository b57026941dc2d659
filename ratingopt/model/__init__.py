"""A fitted model: scaling, the classifier and the saved format. Scoring needs nothing else."""
