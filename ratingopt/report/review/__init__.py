"""What `score` writes: the new firms' grades, and the review of the model on them."""
