"""Writes the same rows into a folder in every encoding, codec and page version that pyarrow has."""
import datetime, decimal, random, sys, uuid
import pyarrow as pa, pyarrow.parquet as pq

random.seed(1)
bits, N = random.getrandbits, 1400
text = lambda: "key-%d" % bits(random.choice([2, 30]))
columns = {
    "bool": (pa.bool_(), lambda: bits(3) == 0),
    "i32": (pa.int32(), lambda: bits(32) - 2**31),
    "u32": (pa.uint32(), lambda: bits(32)),
    "i64": (pa.int64(), lambda: bits(64) - 2**63),
    "same": (pa.int64(), lambda: 7),
    "u64": (pa.uint64(), lambda: bits(64)),
    "f32": (pa.float32(), random.random),
    "f64": (pa.float64(), random.random),
    "text": (pa.string(), text),
    "fixed": (pa.binary(3), lambda: random.randbytes(3)),
    "uuid": (pa.uuid(), lambda: uuid.UUID(int=bits(128)).bytes),
    "wide": (pa.decimal128(38, 9), lambda: decimal.Decimal("%de-9" % (bits(120) - 2**119))),
    "day": (pa.date32(), lambda: datetime.date.fromordinal(1 + bits(21))),
    "millis": (pa.timestamp("ms"), lambda: bits(42) - 2**41),
    "nanos": (pa.timestamp("ns", "UTC"), lambda: bits(62) - 2**61),
    "clock": (pa.time64("us"), lambda: bits(36)),
    "lists": (pa.list_(pa.list_(pa.string())), lambda: [[text()] * bits(2) if bits(2) else None for _ in range(bits(2))]),
}
table = pa.table({name: pa.array([make() if i > 900 or bits(2) else None for i in range(N)], t) for name, (t, make) in columns.items()})
deltas = dict.fromkeys(["i32", "u32", "i64", "same", "u64"], "DELTA_BINARY_PACKED")
ways = {
    "snappy": {},
    "gzip": {"dictionary_pagesize_limit": 500, "row_group_size": 600},
    "brotli": {"column_encoding": {**deltas, "text": "DELTA_BYTE_ARRAY", "fixed": "DELTA_BYTE_ARRAY", "bool": "RLE"}},
    "zstd": {"column_encoding": {"text": "DELTA_LENGTH_BYTE_ARRAY"}, "data_page_version": "2.0"},
    "lz4": {"column_encoding": dict.fromkeys(["i32", "i64", "f32", "f64", "fixed"], "BYTE_STREAM_SPLIT")},
    "none": {"data_page_version": "2.0"},
}
for codec, options in ways.items():
    pq.write_table(table, f"{sys.argv[1]}/{codec}.parquet", compression=codec, data_page_size=3000, write_batch_size=101,
                   write_page_checksum=True, use_dictionary="column_encoding" not in options, **options)
