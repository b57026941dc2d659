"""A campaign that runs in batches: arms are assigned now, and rewards are learnt later."""
