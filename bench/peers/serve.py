"""Runs queries for one engine, which is imported once: serve.py ENGINE.

It prints the engine's version. Then each line of stdin is a request in JSON, and
gets a line with the seconds that the query took, or with why it did not run.
"""

import json
import os
import sys
import time

import engines


def wait_until_idle():
    """Threads that free memory after a query must not slow the next contender."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.002:
            return


def answer(engine, request):
    try:
        engine.reset()
        start = time.perf_counter()
        engine.run(request["Query"], request["Tables"], request["Out"])
        return {"Seconds": time.perf_counter() - start}
    except NotImplementedError:
        return {"Unable": True}
    except Exception as error:
        return {"Error": str(error)}


replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # what an engine prints is not a reply
engine = getattr(engines, sys.argv[1])()
print(json.dumps({"Version": engine.version}), file=replies, flush=True)
for line in sys.stdin:
    reply = answer(engine, json.loads(line))
    wait_until_idle()
    print(json.dumps(reply), file=replies, flush=True)
