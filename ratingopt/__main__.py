import gc
import sys

from ratingopt.cli.main import main

if __name__ == "__main__":
    status = main()
    gc.freeze()  # or Python spends up to half a second on garbage as it exits
    sys.exit(status)
