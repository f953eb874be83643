"""Runs `airflow` commands, one for each line of stdin as a JSON list, in forks of one process.

Importing Airflow takes most of a command's time. Each answer is a line of JSON.
"""
import json
import os
import sys
import tempfile

answers = os.fdopen(os.dup(1), "w", buffering=1)
os.dup2(2, 1)

import airflow.cli.commands.dag_command  # noqa: E402
from airflow.__main__ import main  # noqa: E402

for line in sys.stdin:
    with tempfile.NamedTemporaryFile("r", errors="replace") as log:
        if os.fork() == 0:
            for stream in 1, 2:
                os.dup2(os.open(log.name, os.O_WRONLY | os.O_APPEND), stream)
            sys.argv[1:], code = json.loads(line), 0
            try:
                main()
            except BaseException as error:
                code = 1 if not isinstance(error, SystemExit) or error.code else 0
                print(repr(error))
            sys.stdout.flush()
            os._exit(code)
        ok = os.wait()[1] == 0
        print(json.dumps({"OK": ok, "Log": log.read()}), file=answers)
