"""Has each named peer read DIR/sluice.parquet, check it, and write what it read to DIR/PEER.parquet."""
import datetime, glob, shutil, sys
from decimal import Decimal

folder = sys.argv[1]
ours = folder + "/sluice.parquet"
SECOND = {
    "ID": 1, "Small": -1, "Hash": 2**64 - 2, "Flag": True, "Ratio": 0.25, "Name": "é1", "Note": None, "Raw": b"\xff\x01",
    "At": datetime.datetime(1969, 12, 31, 23, 59, 59, 1, datetime.timezone.utc), "Day": datetime.date(2027, 1, 2),
    "Price": Decimal("-0.99"), "Total": Decimal("12345678901234567890.0001"),
    "Tags": ["a", None], "Counts": {"k": 1}, "Point": {"X": 1.5, "Y": None},
}


def check(peer, rows, second, matches):
    """matches is how many rows a filter finds, which the peer answers with the help of statistics."""
    second["Counts"] = dict((e["key"], e["value"]) if isinstance(e, dict) else e for e in second["Counts"]) \
        if isinstance(second["Counts"], list) else second["Counts"]
    for name, want in SECOND.items():
        got = second[name]
        assert got == want and (type(got) is type(want) or name == "Hash"), (peer, name, got, want)
    assert (rows, matches) == (40000, 1), (peer, rows, matches)


def pyarrow(copy):
    import pyarrow.parquet as pq
    table = pq.read_table(ours, page_checksum_verification=True)
    types = [str(table.schema.field(name).type) for name in ("Small", "Hash", "Ratio", "At", "Price", "Total")]
    assert types == ["int8", "uint64", "float", "timestamp[us, tz=UTC]", "decimal128(9, 2)", "decimal128(30, 4)"], types
    group = pq.ParquetFile(ours).metadata.row_group(0)
    name, note, price = group.column(5), group.column(6), group.column(10)
    assert name.has_dictionary_page and (name.statistics.min, name.statistics.max) == ("é0", "é9")
    assert note.statistics.null_count == 20000 and price.statistics.min == Decimal("-1.00")
    found = pq.read_table(ours, filters=[("ID", "=", 39999), ("Name", "=", "é9")])
    check("pyarrow", len(table), table.slice(1, 1).to_pylist()[0], len(found))
    pq.write_table(table, copy)


def duckdb(copy):
    import duckdb
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    table = db.read_parquet(ours).to_arrow_table()
    matches = db.read_parquet(ours).filter("Price = -1 and Total > 1 and Hash > 5 and Ratio = 0").select("ID").fetchall()
    check("duckdb", len(table), table.slice(1, 1).to_pylist()[0], len(matches))
    db.read_parquet(ours).write_parquet(copy)


def polars(copy):
    import polars as pl
    frame = pl.read_parquet(ours)
    check("polars", len(frame), frame.row(1, named=True), len(pl.scan_parquet(ours).filter(pl.col("ID") >= 39999).collect()))
    frame.write_parquet(copy)


def spark(copy):
    from pyspark.sql import SparkSession
    session = (SparkSession.builder.master("local[1]").config("spark.ui.enabled", False)
               .config("spark.driver.bindAddress", "127.0.0.1").config("spark.driver.host", "127.0.0.1").getOrCreate())
    frame = session.read.parquet(ours)
    second = frame.filter("ID = 1").first().asDict(recursive=True)
    second["At"], second["Raw"] = second["At"].astimezone(datetime.timezone.utc), bytes(second["Raw"])
    check("spark", frame.count(), second, frame.filter("Price = -1").count())
    frame.coalesce(1).write.parquet(folder + "/spark")
    shutil.move(glob.glob(folder + "/spark/*.parquet")[0], copy)


for peer in sys.argv[2:]:
    globals()[peer](f"{folder}/{peer}.parquet")
