"""Speed and quality measurements. Run them from the checkout with python -m benchmarks.NAME."""
