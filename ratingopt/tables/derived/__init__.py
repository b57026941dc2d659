"""Variables that are computed from columns: formulas, standard ratios and histories."""
