"""Prints each Parquet file as pyarrow reads it: a line of JSON with its type and its rows."""
import json, math, struct, sys
import pyarrow as pa, pyarrow.parquet as pq
from pyarrow import types as ty

NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def describe(t):
    t = getattr(t, "storage_type", t)
    if ty.is_dictionary(t):
        return describe(t.value_type)
    if ty.is_struct(t):
        return {"kind": "struct", "names": [f.name for f in t], "parts": [describe(f.type) for f in t]}
    if ty.is_map(t):
        return {"kind": "map", "parts": [describe(t.key_type), describe(t.item_type)]}
    if ty.is_nested(t):
        return {"kind": "list", "parts": [describe(t.value_type)]}
    for kind in "boolean signed_integer unsigned_integer floating decimal timestamp date time null".split():
        if getattr(ty, "is_" + kind)(t):
            return {"kind": kind}
    return {"kind": "bytes"}


def spell(s):
    if not s.is_valid:
        return None
    t = s.type
    if t == pa.uuid():
        return str(s.as_py()).encode().hex()
    if hasattr(t, "storage_type") or ty.is_dictionary(t):
        return spell(s.value)
    if ty.is_struct(t):
        return [spell(s[i]) for i in range(t.num_fields)]
    if ty.is_map(t):
        return {spell(e[0]): spell(e[1]) for e in s.values}
    if ty.is_nested(t):
        return [spell(e) for e in s.values]
    if ty.is_timestamp(t) or ty.is_time(t):
        return str(s.value * NANOS[t.unit])
    if ty.is_date(t):
        return str(s.value * 86400 * 10**9)
    v = s.as_py()
    if ty.is_floating(t):
        return "nan" if math.isnan(v) else struct.pack(">d", v).hex()
    if ty.is_decimal(t):
        return format(v, "f")
    if isinstance(v, (str, bytes)):
        return (v.encode() if isinstance(v, str) else v).hex()
    return str(v).lower()


for path in sys.argv[1:]:
    # In nanoseconds, pyarrow's default, the years of some INT96 times would overflow.
    table = pq.ParquetFile(path, coerce_int96_timestamp_unit="us", page_checksum_verification=True).read()
    columns = [[spell(s) for s in column] for column in table.columns]
    print(json.dumps({"type": describe(pa.struct(table.schema)), "rows": list(zip(*columns))}))
