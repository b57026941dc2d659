"""The search for variables that needs only the kernel: screening, elimination and swaps."""
