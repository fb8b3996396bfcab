"""Makes a kernel's three allocators hand freed memory back, which they would otherwise each keep for later."""

import contextlib
import ctypes
import os
import threading
import time

_SECONDS = 0.5


def keep_little() -> None:
    """Call it before polars and pyarrow are imported."""
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:100,muzzy_decay_ms:0")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # DuckDB and numpy use the system's. Only glibc's needs this, and has it.
    with contextlib.suppress(AttributeError, OSError, TypeError):
        trim = ctypes.CDLL(None).malloc_trim

        def now_and_then() -> None:
            worked = 0.0
            while True:
                time.sleep(_SECONDS)
                if time.process_time() - worked > _SECONDS / 2:
                    trim(0)
                    worked = time.process_time()

        threading.Thread(target=now_and_then, daemon=True).start()
