"""A trainer's process: `python -m webthinker.training.worker FOLDER`. Its end frees all the memory that it took."""

import os
import sys
import threading
from pathlib import Path

from .job import JOB, Job


def _end_with_the_parent() -> None:
    """It holds the other end of our input, so this works even when it is killed."""
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    from .fit import fit

    folder = Path(sys.argv[1])
    fit(Job.model_validate_json((folder / JOB).read_bytes()), folder)
