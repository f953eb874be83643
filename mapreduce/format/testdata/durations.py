"""Writes five seconds in every unit of Arrow, with pyarrow and with Polars, to the folder given."""
import datetime
import sys

import polars
import pyarrow as pa
import pyarrow.parquet as pq

d = datetime.timedelta(seconds=5)
table = pa.table({
    "counts": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int64())),
    **{unit: pa.array([d], pa.duration(unit)) for unit in ("s", "ms", "us", "ns")},
    "laps": [[{"lap": 1, "took": d}]],
})
pq.write_table(table, f"{sys.argv[1]}/pyarrow.parquet")
polars.from_arrow(table).write_parquet(f"{sys.argv[1]}/polars.parquet")
