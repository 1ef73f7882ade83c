"""Reads an interval log with PyPI's hdrhistogram, and prints what it holds as JSON."""

import json
import sys

from hdrh.histogram import HdrHistogram  # type: ignore[import-untyped]
from hdrh.log import HistogramLogReader  # type: ignore[import-untyped]

HOUR_NS = 3600 * 10**9


def main(path: str) -> None:
    total = HdrHistogram(1, HOUR_NS, 3)
    reader = HistogramLogReader(path, total)
    starts = []
    while (interval := reader.get_next_interval_histogram()) is not None:
        starts.append(interval.get_start_time_stamp() / 1000)
        total.add(interval)
    percentiles = {f"p{percent}": total.get_value_at_percentile(percent) / 1e6 for percent in (50, 90)}
    print(json.dumps({"count": total.get_total_count(), "starts": starts, **percentiles}))


if __name__ == "__main__":
    main(sys.argv[1])
