"""Generates clicks, and compares the pipeline's tables with the same logic in DuckDB's SQL."""
import gzip
import json
import os
import random
import sys

import duckdb

command, folder = sys.argv[1:]
os.chdir(folder)
duckdb.sql("SET TimeZone = 'UTC'")

if command == "generate":
    duckdb.sql("COPY (SELECT i AS id, 'name ' || i AS name, 'C' || i % 5 AS country FROM range(200) t(i)) TO 'customers.parquet'")
    r = random.Random(1)
    for day in 1, 2, 3:
        sent = []
        for hour in range(24):
            os.makedirs(f"events/dt=2027-01-0{day}/hour={hour:02}")
            with gzip.open(f"events/dt=2027-01-0{day}/hour={hour:02}/clicks.jsonl.gz", "wt") as file:
                for _ in range(300):
                    sent.append(r.choice(sent) if sent and r.random() < 0.1 else {
                        "id": f"e{r.getrandbits(48):x}", "time": f"2027-01-0{day}T{hour:02}:{r.randrange(60):02}:00Z",
                        "customer": r.randrange(205), "page": f"/p{r.randrange(30)}", "cents": r.randrange(-20, 2000)})
                    print(json.dumps(sent[-1]), file=file)
    sys.exit()

duckdb.sql("""
CREATE TABLE events AS
  SELECT *, CASE WHEN country IS NULL THEN 'unknown customer' WHEN cents < 0 THEN 'negative amount' END AS reason
  FROM (SELECT DISTINCT dt, time::TIMESTAMPTZ AS time, id, customer, page, cents FROM 'events/*/*/*.jsonl.gz') e
  LEFT JOIN (SELECT id AS customer, country FROM 'customers.parquet') USING (customer);
CREATE TABLE rejects AS SELECT dt, time, id, customer, page, cents, reason FROM events WHERE reason IS NOT NULL;
CREATE TABLE sessions AS
  SELECT dt, customer, country, min(time) AS start, max(time) AS "end", first(page ORDER BY time, id) AS landing,
    count(*) AS events, sum(cents) AS cents
  FROM (SELECT *, sum(starts) OVER (PARTITION BY dt, customer ORDER BY time, id) AS session
    FROM (SELECT *, coalesce(time - lag(time) OVER (PARTITION BY dt, customer ORDER BY time, id) > INTERVAL 30 MINUTE, true)::INT AS starts
      FROM events WHERE reason IS NULL))
  GROUP BY dt, customer, country, session;
CREATE TABLE summary AS SELECT dt, country, count(*) AS sessions, sum(events) AS events, sum(cents) AS cents FROM sessions GROUP BY ALL;
""")
for table in "sessions", "rejects", "summary":
    columns = ", ".join(f'"{c}"' for c in duckdb.table(table).columns)
    ours = f"SELECT {columns} FROM 'warehouse/{table}/*/*.parquet'"
    [(rows,)] = duckdb.sql(f"SELECT count(*) FROM {table}").fetchall()
    [(differ,)] = duckdb.sql(f"SELECT count(*) FROM (({ours} EXCEPT ALL FROM {table}) UNION ALL (FROM {table} EXCEPT ALL {ours}))").fetchall()
    print(f"{table} {rows} rows, {differ} differ")
