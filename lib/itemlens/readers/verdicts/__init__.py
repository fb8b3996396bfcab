"""Tables of verdicts: our own, MMLU-Redux's sheets, platinum-bench's columns and SWE-bench Verified's annotations."""

from itemlens.readers.verdicts.files import read_sizes, read_verdicts
from itemlens.readers.verdicts.formats import REDUX_CREDIT, SWE_BENCH_CREDIT, Row

__all__ = ["REDUX_CREDIT", "SWE_BENCH_CREDIT", "Row", "read_sizes", "read_verdicts"]
