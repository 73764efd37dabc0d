"""Runs a program under Nsight Systems, and reads the export."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass

PROFILE = "profile", "--trace=cuda,nvtx", "--sample=none", "--cpuctxsw=none", "--export=sqlite"
MARK, PUSHED_RANGE, STARTED_RANGE, DOMAIN = 34, 59, 60, 75


@dataclass
class Event:
    domain: str | None
    text: str
    color: int | None
    kernel_ns: list  # of each kernel that was launched inside it


def profile(test, run, *command):
    """`run` is test.execute or test.traced. Gives its result, with `kernels`, and NVTX events."""
    folder = test.folder()
    result = run(test.need_program("nsys"), *PROFILE, "--output=profile", *command, cwd=folder)
    export = folder / "profile.sqlite"
    test.assertTrue(export.exists(), result.stdout[-1000:] + result.stderr[-3000:])
    with closing(sqlite3.connect(export)) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        for table in "NVTX_EVENTS", "CUPTI_ACTIVITY_KIND_KERNEL":
            test.assertIn(table, tables, result.stderr[-3000:])
        names = "SELECT value FROM CUPTI_ACTIVITY_KIND_KERNEL JOIN StringIds ON id = shortName"
        result.kernels = {name for (name,) in database.execute(names)}
        return result, _events(database)


def _events(database):
    # A launch may have two rows, the runtime's and the driver's.
    database.executescript("""
        CREATE TEMP TABLE launches AS
            SELECT min(r.start) AS time, r.globalTid AS thread, k.end - k.start AS ns
            FROM CUPTI_ACTIVITY_KIND_KERNEL k
            JOIN CUPTI_ACTIVITY_KIND_RUNTIME r USING (correlationId) GROUP BY k.rowid;
        CREATE INDEX launches_by_time ON launches (thread, time);
    """)
    rows = database.execute("""
        SELECT eventType, domainId, coalesce(text, value), color, globalTid, start, end
        FROM NVTX_EVENTS LEFT JOIN StringIds ON id = textId ORDER BY start
    """).fetchall()
    domains = {number: text for kind, number, text, *_ in rows if kind == DOMAIN}
    inside = "SELECT ns FROM launches WHERE thread = ? AND time BETWEEN ? AND ?"
    return [
        Event(domains.get(domain), text, color, [ns for (ns,) in database.execute(inside, span)])
        for kind, domain, text, color, *span in rows
        if kind in (MARK, PUSHED_RANGE, STARTED_RANGE)
    ]
