"""The races for Polars. Each function takes lazy frames, named as in engines.COLUMNS."""

from datetime import date

import polars as pl
from polars import col

from queries import YEAR


def words(lines):
    return lines.select(col("line").str.split(" ")).explode("line").filter(col("line") != "").group_by("line").len()


def per_movie(ratings):
    return ratings.group_by("movieid").agg(n=pl.len(), total=col("rating").sum())


def years(ratings, movies):
    year = col("title").str.extract(YEAR).fill_null("unknown")
    return per_movie(ratings).join(movies, on="movieid", how="left").group_by(year).agg(col("n").sum(), col("total").sum() / col("n").sum())


def longest_gap(table, key, time):
    return table.group_by(key).agg(pl.len(), col(time).sort().diff().max().fill_null(0))


def gaps(ratings):
    return longest_gap(ratings, "movieid", "ts")


def total_sort(ratings):
    return ratings.select("ts", "userid", "movieid", "rating").sort("ts")


def by_date(ratings):
    return ratings.select((col("ts") // 86400).cast(pl.Int32).cast(pl.Date).alias("dt"), "ts", "userid", "movieid", "rating")


def wide_sum(name):
    """A sum of Int32 is an Int32, and would wrap round."""
    return col(name).cast(pl.Int64).sum()


def payments(payments):
    return payments.group_by("Kind").agg(wide_sum("Amount"))


def kinds(events):
    return events.group_by("kind").agg(wide_sum("amount"))


def reviews(reviews):
    return reviews.group_by("product").agg(col("body").str.len_bytes().sum())


def struct_keys(events):
    return events.group_by("kind", "visitor").agg(col("amount").sum())


def long_keys(events):
    return events.group_by("url").len()


def distinct_keys(events):
    return events.group_by("id").len()


def huge_key(events):
    return longest_gap(events, "account", "stamp")


def rich_values(events):
    remarks = events.select("visitor", remark=col("note") + ":" + col("tags").str.split("+").list.last())
    return remarks.group_by("visitor").agg("remark").with_columns(col("remark").list.sort().list.join(","))


def titles(ratings, movies):
    return per_movie(ratings).join(movies, on="movieid").select("movieid", col("title").str.strip_chars(), "n", col("total") / col("n"))


def map_only(events):
    return events.filter(col("amount") < 50000).select("id", "url", col("amount") * 2)


def to_parquet(groups):
    return groups


def q1(groups):
    return groups.group_by("id1").agg(col("v1").sum())


def q2(groups):
    return groups.group_by("id1", "id2").agg(col("v1").sum())


def q3(groups):
    return groups.group_by("id3").agg(col("v1").sum(), col("v3").mean())


def q4(groups):
    return groups.group_by("id4").agg(col("v1", "v2", "v3").mean())


def q5(groups):
    return groups.group_by("id6").agg(col("v1", "v2", "v3").sum())


def q6(groups):
    return groups.drop_nulls("v3").group_by("id4", "id5").agg(median=col("v3").median(), deviation=col("v3").std())


def q7(groups):
    return groups.group_by("id3").agg(col("v1").max() - col("v2").min())


def q8(groups):
    return groups.drop_nulls("v3").group_by("id6").agg(col("v3").top_k(2)).explode("v3")


def q9(groups):
    return groups.drop_nulls(["v1", "v2"]).group_by("id2", "id4").agg(pl.corr("v1", "v2") ** 2)


def q10(groups):
    return groups.group_by("id1", "id2", "id3", "id4", "id5", "id6").agg(col("v3").sum(), pl.len())


def net_price():
    """A product has the larger scale of its factors, so one is widened to keep every digit."""
    return col("l_extendedprice").cast(pl.Decimal(38, 4)) * (1 - col("l_discount"))


def tpch1(lineitem):
    charge = net_price().cast(pl.Decimal(38, 6)) * (1 + col("l_tax"))
    totals = lineitem.filter(col("l_shipdate") <= date(1998, 9, 2)).group_by("l_returnflag", "l_linestatus").agg(
        col("l_quantity", "l_extendedprice").sum(), net_price().sum().alias("net"), charge.sum().alias("charge"), pl.len(),
        col("l_quantity", "l_extendedprice", "l_discount").mean().name.prefix("mean_"))
    return totals.sort("l_returnflag", "l_linestatus")


def tpch3(customer, orders, lineitem):
    day = date(1995, 3, 15)
    builders = customer.filter(col("c_mktsegment") == "BUILDING")
    placed = orders.filter(col("o_orderdate") < day).join(builders, left_on="o_custkey", right_on="c_custkey", how="semi")
    items = lineitem.filter(col("l_shipdate") > day).join(placed, left_on="l_orderkey", right_on="o_orderkey")
    revenue = items.group_by("l_orderkey", "o_orderdate", "o_shippriority").agg(revenue=net_price().sum())
    ranked = revenue.sort("revenue", "o_orderdate", "l_orderkey", descending=[True, False, False])
    return ranked.head(10).select("revenue", "o_orderdate", "l_orderkey", "o_shippriority")


def tpch13(customer, orders):
    counts = orders.filter(~col("o_comment").str.contains("special.*requests")).group_by("o_custkey").agg(orders=pl.len())
    each = customer.join(counts, left_on="c_custkey", right_on="o_custkey", how="left")
    return each.group_by(col("orders").fill_null(0)).len().select("len", "orders").sort("len", "orders", descending=True)
