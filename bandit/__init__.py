"""Reserved for the TreeUCB study, which is not built yet."""
