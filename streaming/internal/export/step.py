import subprocess
from datetime import datetime, timedelta, timezone

from airflow.sdk import DAG, BaseOperator
from airflow.timetables.interval import CronDataIntervalTimetable


class SluiceStep(BaseOperator):
    """Runs the step of the task's name, with no shell and no templates."""

    process = None

    def execute(self, context):
        command = COMMAND + ["-step", self.task_id]
        if PARTITION:
            if not context.get("logical_date"):
                raise ValueError("give the run a logical date: that is its partition")
            command += ["-partition", context["logical_date"].strftime(PARTITION)]
        with subprocess.Popen([arg.encode() for arg in command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as self.process:
            try:
                for line in self.process.stdout:
                    self.log.info("%s", line.decode(errors="replace").rstrip())
            except BaseException:
                self.on_kill()
                raise
        if self.process.returncode:
            raise RuntimeError(f"step {self.task_id} exited with code {self.process.returncode}")

    def on_kill(self):
        if self.process:
            self.process.terminate()
