"""One CART tree for each arm, grown only along the paths that are asked for."""
