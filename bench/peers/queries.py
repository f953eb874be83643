"""The races in SQL. A query is one text for all engines, or has forms for some of them."""

# ORDERED are the queries whose order is a part of the work.
ORDERED = {"total_sort", "tpch1", "tpch3", "tpch13"}

# ClickHouse is told that these cannot be null.
TPCH_COLUMNS = {
    "customer": "c_custkey Int64, c_mktsegment String",
    "orders": "o_orderkey Int64, o_custkey Int64, o_orderdate Date32, o_shippriority Int32, o_comment String",
    "lineitem": "l_orderkey Int64, l_quantity Decimal(15, 2), l_extendedprice Decimal(15, 2), l_discount Decimal(15, 2), "
                "l_tax Decimal(15, 2), l_returnflag String, l_linestatus String, l_shipdate Date32",
}


def gaps(table, key, time):
    window = f"""SELECT {key}, count(*), coalesce(max(gap), 0)
        FROM (SELECT {key}, {time} - lag({time}) OVER (PARTITION BY {key} ORDER BY {time}) gap FROM {table}) GROUP BY {key}"""
    return {
        "": window,
        "ClickHouse": f"SELECT {key}, count(), arrayMax(arrayDifference(arraySort(groupArray({time})))) FROM {table} GROUP BY {key}",
    }


# Joins aggregate first.
PER_MOVIE = "(SELECT movieid, count(*) n, sum(rating) total FROM {ratings} GROUP BY movieid) r"
YEAR = r"\((\d\d\d\d)(?:–\d\d\d\d)?\)\s*$"


def years(year):
    return f"""SELECT coalesce(nullif({year}, ''), 'unknown') y, sum(n), sum(total) / sum(n)
        FROM {PER_MOVIE} LEFT JOIN {{movies}} m USING (movieid) GROUP BY y"""


QUERIES = {
    # Spaces alone divide the words of this text, and splitting at them is quicker.
    "words": {
        "DuckDB": "SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) word FROM {lines}) WHERE word <> '' GROUP BY word",
        "ClickHouse": "SELECT arrayJoin(splitByWhitespace(line)) word, count() FROM {lines} GROUP BY word",
        "DataFusion": "SELECT word, count(*) FROM (SELECT unnest(string_to_array(line, ' ')) word FROM {lines}) WHERE word <> '' GROUP BY word",
    },
    "years": {
        "DuckDB": years(f"regexp_extract(title, '{YEAR}', 1)"),
        "ClickHouse": years(f"extract(title, {YEAR!r})"),
        "DataFusion": years(f"regexp_match(title, '{YEAR}')[1]"),
    },
    "gaps": gaps("{ratings}", "movieid", "ts"),
    "total_sort": "SELECT ts, userid, movieid, rating FROM {ratings} ORDER BY ts",
    "by_date": {
        "DuckDB": "SELECT make_timestamp(ts * 1000000)::DATE dt, ts, userid, movieid, rating FROM {ratings}",
        "DataFusion": "SELECT (ts / 86400)::INT::DATE::VARCHAR dt, ts, userid, movieid, rating FROM {ratings}",
    },
    "payments": 'SELECT "Kind", sum("Amount") FROM {payments} GROUP BY "Kind"',
    "kinds": "SELECT kind, sum(amount) FROM {events} GROUP BY kind",
    "reviews": {
        "": "SELECT product, sum(octet_length(body)) FROM {reviews} GROUP BY product",
        "DuckDB": "SELECT product, sum(strlen(body)) FROM {reviews} GROUP BY product",
    },
    "struct_keys": "SELECT kind, visitor, sum(amount) FROM {events} GROUP BY kind, visitor",
    "long_keys": "SELECT url, count(*) FROM {events} GROUP BY url",
    "distinct_keys": "SELECT id, count(*) FROM {events} GROUP BY id",
    "huge_key": gaps("{events}", "account", "stamp"),
    "rich_values": {
        "DuckDB": "SELECT visitor, array_to_string(list_sort(list(note || ':' || string_split(tags, '+')[-1])), ',') FROM {events} GROUP BY visitor",
        "ClickHouse": """SELECT visitor, arrayStringConcat(arraySort(groupArray(note || ':' || substringIndex(tags, '+', -1))), ',')
            FROM {events} GROUP BY visitor""",
        "DataFusion": """SELECT visitor, array_to_string(array_sort(array_agg(note || ':' || split_part(tags, '+', -1))), ',')
            FROM {events} GROUP BY visitor""",
    },
    "titles": f"SELECT movieid, trim(title), n, total / n FROM {PER_MOVIE} JOIN {{movies}} m USING (movieid)",
    "map_only": "SELECT id, url, amount * 2 FROM {events} WHERE amount < 50000",
    "to_parquet": "SELECT * FROM {groups}",
    "q1": "SELECT id1, sum(v1) FROM {groups} GROUP BY id1",
    "q2": "SELECT id1, id2, sum(v1) FROM {groups} GROUP BY id1, id2",
    "q3": "SELECT id3, sum(v1), avg(v3) FROM {groups} GROUP BY id3",
    "q4": "SELECT id4, avg(v1), avg(v2), avg(v3) FROM {groups} GROUP BY id4",
    "q5": "SELECT id6, sum(v1), sum(v2), sum(v3) FROM {groups} GROUP BY id6",
    "q6": {
        "": "SELECT id4, id5, median(v3), stddev(v3) FROM {groups} WHERE v3 IS NOT NULL GROUP BY id4, id5",
        "ClickHouse": "SELECT id4, id5, quantileExactInclusive(0.5)(v3), stddevSamp(v3) FROM {groups} WHERE v3 IS NOT NULL GROUP BY id4, id5",
    },
    "q7": "SELECT id3, max(v1) - min(v2) FROM {groups} GROUP BY id3",
    "q8": {
        "DuckDB": "SELECT id6, unnest(max(v3, 2)) FROM {groups} WHERE v3 IS NOT NULL GROUP BY id6",
        "ClickHouse": "SELECT id6, -arrayJoin(groupArraySorted(2)(-assumeNotNull(v3))) FROM {groups} WHERE v3 IS NOT NULL GROUP BY id6",
        "DataFusion": """SELECT id6, unnest(array_slice(array_sort(v, 'DESC'), 1, 2))
            FROM (SELECT id6, array_agg(v3) v FROM {groups} WHERE v3 IS NOT NULL GROUP BY id6)""",
    },
    "q9": "SELECT id2, id4, pow(corr(v1, v2), 2) FROM {groups} WHERE v1 IS NOT NULL AND v2 IS NOT NULL GROUP BY id2, id4",
    "q10": "SELECT id1, id2, id3, id4, id5, id6, sum(v3), count(*) FROM {groups} GROUP BY id1, id2, id3, id4, id5, id6",
    "tpch1": """SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum(l_extendedprice * (1 - l_discount)),
        sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)), count(*), avg(l_quantity), avg(l_extendedprice), avg(l_discount)
        FROM {lineitem} WHERE l_shipdate <= DATE '1998-09-02' GROUP BY l_returnflag, l_linestatus ORDER BY 1, 2""",
    "tpch3": """SELECT sum(l_extendedprice * (1 - l_discount)) revenue, o_orderdate, l_orderkey, o_shippriority
        FROM {lineitem} l JOIN (SELECT o_orderkey, o_orderdate, o_shippriority FROM {orders}
            WHERE o_orderdate < DATE '1995-03-15' AND o_custkey IN (SELECT c_custkey FROM {customer} WHERE c_mktsegment = 'BUILDING')
        ) o ON l_orderkey = o_orderkey WHERE l_shipdate > DATE '1995-03-15'
        GROUP BY l_orderkey, o_orderdate, o_shippriority ORDER BY 1 DESC, 2, 3 LIMIT 10""",
    "tpch13": """SELECT count(*), orders FROM (SELECT coalesce(n, 0) orders FROM {customer} c LEFT JOIN (
            SELECT o_custkey, count(*) n FROM {orders} WHERE o_comment NOT LIKE '%special%requests%' GROUP BY o_custkey
        ) o ON c_custkey = o_custkey) GROUP BY orders ORDER BY 1 DESC, 2 DESC""",
}


def sql(engine, query, tables):
    forms = QUERIES[query]
    text = forms if isinstance(forms, str) else forms.get(engine, forms.get(""))
    if text is None:
        raise NotImplementedError
    return text.format(**tables)
