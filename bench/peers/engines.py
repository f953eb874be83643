"""How each engine reads a table and writes a result.

A table is a name from COLUMNS and a path, whose ending gives the format. reset() is
not timed, and drops whatever an engine could remember of a file.
"""

import os
from importlib.metadata import version

import queries

CORES = len(os.sched_getaffinity(0))

GROUPS = {"id1": "text", "id2": "text", "id3": "text", "id4": "int32", "id5": "int32", "id6": "int32",
          "v1": "int32", "v2": "int32", "v3": "float"}
COLUMNS = {
    "groups": GROUPS,
    "groups_with_nulls": GROUPS,
    "lines": {"line": "text"},
    "ratings": {"userid": "int32", "movieid": "int32", "rating": "float", "ts": "int64"},
    "movies": {"movieid": "int32", "title": "text", "genres": "text"},
    "reviews": {"product": "int32", "title": "text", "body": "text"},
    "payments": {"Kind": "text", "Amount": "int32"},
    "events": {"id": "text", "account": "int32", "visitor": "int32", "kind": "text", "amount": "int32", "stamp": "int64",
               "url": "text", "note": "text", "tags": "text"},
}


def alias(table):
    return table.removesuffix("_with_nulls")


def format_of(path):
    return "folder" if os.path.isdir(path) else path.removesuffix(".gz").rpartition(".")[2]


class DuckDB:
    types = {"text": "VARCHAR", "int32": "INTEGER", "int64": "BIGINT", "float": "DOUBLE"}

    def __init__(self):
        import duckdb

        self.duckdb, self.version, self.db = duckdb, version("duckdb"), None

    def reset(self):
        if self.db:
            self.db.close()
        self.db = self.duckdb.connect(config={"threads": CORES, "preserve_insertion_order": False, "autoinstall_known_extensions": False})
        self.db.execute("SET enable_progress_bar = false")

    def table(self, name, path):
        columns = {column: self.types[t] for column, t in COLUMNS.get(name, {}).items()}
        match format_of(path):
            case "csv":
                return f"""read_csv('{path}', auto_detect=false, header=true, delim=',', quote='"', escape='"', columns={columns})"""
            case "txt":
                return rf"read_csv('{path}', auto_detect=false, header=false, delim='\t', quote='', escape='', columns={columns})"
            case "folder":
                return f"(SELECT replace(content, chr(10), ' ') line FROM read_text('{path}/*'))"
            case "jsonl":
                return f"read_json('{path}', format='newline_delimited', columns={columns})"
            case "avro":
                if not self.db.execute("FROM duckdb_extensions() WHERE extension_name = 'avro' AND installed").fetchall():
                    raise NotImplementedError
                return f"read_avro('{path}')"
        return f"read_parquet('{path}')"

    def run(self, query, tables, out):
        sql = queries.sql("DuckDB", query, {alias(name): self.table(name, path) for name, path in tables.items()})
        options = r"FORMAT csv, DELIMITER '\t', HEADER false, QUOTE '', ESCAPE ''"
        if query == "to_parquet":
            options = "FORMAT parquet"
        elif query == "by_date":
            options += ", PARTITION_BY dt, WRITE_PARTITION_COLUMNS"
        self.db.execute(f"COPY ({sql}) TO '{out}' ({options})")


class ClickHouse:
    types = {"text": "String", "int32": "Int32", "int64": "Int64", "float": "Float64"}
    formats = {"csv": "CSVWithNames", "txt": "LineAsString", "jsonl": "JSONEachRow"}
    settings = f"""max_threads = {CORES}, input_format_with_names_use_header = 0, format_tsv_null_representation = '',
        output_format_decimal_trailing_zeros = 1, output_format_parquet_compression_method = 'snappy', use_query_condition_cache = 0,
        use_cache_for_count_from_files = 0, schema_inference_make_columns_nullable = 'auto', max_partitions_per_insert_block = 0"""

    def __init__(self):
        from chdb import session

        self.version, self.db = version("chdb"), session.Session()
        self.db.query("SET " + self.settings)

    def reset(self):
        self.db.query("SYSTEM DROP SCHEMA CACHE")

    def table(self, name, path):
        # Columns that may not be null are quicker, so only one table has any.
        kind = "Nullable({})" if name.endswith("_with_nulls") else "{}"
        columns = ", ".join(f"{column} {kind.format(self.types[t])}" for column, t in COLUMNS.get(name, {}).items())
        match format_of(path):
            case "folder":
                return f"file('{path}/*', LineAsString)"
            case "avro":
                return f"file('{path}', Avro, '{columns}')"
            case "parquet":
                return f"file('{path}', Parquet, '{columns or queries.TPCH_COLUMNS[name]}')"
            case other:
                return f"file('{path}', {self.formats[other]}, '{columns}')"

    def run(self, query, tables, out):
        sql = queries.sql("ClickHouse", query, {alias(name): self.table(name, path) for name, path in tables.items()})
        self.db.query(f"{sql} INTO OUTFILE '{out}' FORMAT {'Parquet' if query == 'to_parquet' else 'TSVRaw'}")


class DataFusion:
    types = {"text": "VARCHAR", "int32": "INT", "int64": "BIGINT", "float": "DOUBLE"}

    def __init__(self):
        import datafusion

        self.datafusion, self.version = datafusion, version("datafusion")

    def reset(self):
        self.db = self.datafusion.SessionContext(self.datafusion.SessionConfig().with_target_partitions(CORES))

    def table(self, name, path):
        columns = ", ".join(f'"{column}" {self.types[t]}' for column, t in COLUMNS.get(name, {}).items())
        match format_of(path):
            case "csv":
                # Line breaks in cells keep a file from being split, so they are allowed only where there are some.
                options = f"'format.has_header' 'true', 'format.newlines_in_values' '{name == 'reviews'}'".lower()
                options += ", 'format.compression' 'gzip'" * path.endswith(".gz")
                self.db.sql(f"CREATE EXTERNAL TABLE {name}_file ({columns}) STORED AS CSV LOCATION '{path}' OPTIONS ({options})")
            case "txt" | "folder":
                import pyarrow

                options = self.datafusion.CsvReadOptions(has_header=False, delimiter="\t", quote="\x01", file_extension=".txt",
                                                         schema=pyarrow.schema([("line", pyarrow.string_view())]))
                self.db.register_csv(name + "_file", path, options=options)
            case "jsonl":
                self.db.sql(f"CREATE EXTERNAL TABLE {name}_file ({columns}) STORED AS JSON LOCATION '{path}'")
            case other:
                self.db.sql(f"CREATE EXTERNAL TABLE {name}_file STORED AS {other} LOCATION '{path}'")
        return name + "_file"

    def run(self, query, tables, out):
        sql = queries.sql("DataFusion", query, {alias(name): self.table(name, path) for name, path in tables.items()})
        stored, options = "CSV", "'format.has_header' 'false', 'format.delimiter' '\t', 'format.quote' '\x01'"
        if query == "to_parquet":
            stored, options = "PARQUET", "'format.compression' 'snappy'"
        elif query == "by_date":
            stored, options = "CSV PARTITIONED BY (dt)", options + ", 'execution.keep_partition_by_columns' 'true'"
        # A folder is written by several threads, but only one file keeps an order.
        os.mkdir(out)
        target = out + "/sorted.csv" if query in queries.ORDERED else out + "/"
        self.db.sql(f"COPY ({sql}) TO '{target}' STORED AS {stored} OPTIONS ({options})").collect()


class Polars:
    def __init__(self):
        import frames
        import polars

        self.frames, self.pl, self.version = frames, polars, version("polars")
        self.types = {"text": polars.String, "int32": polars.Int32, "int64": polars.Int64, "float": polars.Float64}

    def reset(self):
        pass

    def table(self, name, path):
        schema = {column: self.types[t] for column, t in COLUMNS.get(name, {}).items()}
        match format_of(path):
            case "csv":
                return self.pl.scan_csv(path, has_header=False, skip_rows=1, schema=schema)
            case "txt":
                return self.pl.scan_lines(path, name="line")
            case "folder":
                return self.pl.scan_lines(path + "/*", name="line")
            case "jsonl":
                return self.pl.scan_ndjson(path, schema=schema)
            case "avro":
                return self.pl.read_avro(path, columns=list(schema)).lazy()
        return self.pl.scan_parquet(path)

    def run(self, query, tables, out):
        frame = getattr(self.frames, query)(**{alias(name): self.table(name, path) for name, path in tables.items()})
        if query == "to_parquet":
            return frame.sink_parquet(out, compression="snappy", maintain_order=False)
        if query == "by_date":
            out = self.pl.PartitionBy(out, key="dt", include_key=True)
        frame.sink_csv(out, separator="\t", include_header=False, quote_style="never", maintain_order=query in queries.ORDERED)
