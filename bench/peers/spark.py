"""The three workloads on Spark's DataFrame API, so that no row passes through Python."""

import sys

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

workload, output, *inputs = sys.argv[1:]
spark = (
    SparkSession.builder.master("local[*]")
    .config("spark.driver.memory", "4g")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    .config("spark.sql.shuffle.partitions", "8")
    .getOrCreate()
)


def ratings():
    return spark.read.csv(inputs[0], "userId INT, movieId INT, rating DOUBLE, ts LONG", header=True)


def words():
    split = spark.read.text(inputs[0]).select(F.explode(F.split("value", " ")).alias("word"))
    return split.where("word <> ''").groupBy("word").count()


def years():
    movies = spark.read.csv(inputs[1], "movieId INT, title STRING", header=True, escape='"')
    totals = ratings().groupBy("movieId").agg(F.count("*").alias("n"), F.sum("rating").alias("total"))
    year = F.nullif(F.regexp_extract("title", r"\((\d{4})(–\d{4})?\)\s*$", 1), F.lit(""))
    return (
        totals.join(F.broadcast(movies), "movieId", "left")
        .groupBy(F.coalesce(year, F.lit("unknown")).alias("year"))
        .agg(F.sum("n"), F.bround(F.sum("total") / F.sum("n"), 4).cast("decimal(5,4)"))
    )


def gaps():
    gap = F.col("ts") - F.lag("ts").over(Window.partitionBy("movieId").orderBy("ts"))
    waits = ratings().select("movieId", gap.alias("gap"))
    return waits.groupBy("movieId").agg(F.count("*"), F.coalesce(F.max("gap"), F.lit(0)))


result = {"words": words, "years": years, "gaps": gaps}[workload]()
result = result.toDF(*(f"c{i}" for i in range(len(result.columns))))
result.repartition(1).sortWithinPartitions("c0").select(F.concat_ws("\t", *result.columns)).write.text(output)
