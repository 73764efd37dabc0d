"""Holds output to docs/schemas. Without jsonschema it checks nothing, and test_schemas.py skips."""

import functools
import importlib.util
import json
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "docs/schemas"
AVAILABLE = importlib.util.find_spec("jsonschema") is not None
ADVICE = "Describe new keys and records in docs/schemas, and in the page that the schema names."


@functools.cache
def schema(name):
    return json.loads((FOLDER / f"{name}.schema.json").read_text())


@functools.cache
def validator(name, part=None):
    from jsonschema import Draft202012Validator

    whole = schema(name)
    assert part is None or part in whole["$defs"], f"The {name} schema has no '{part}'. {ADVICE}"
    return Draft202012Validator(
        {"$ref": f"#/$defs/{part}", "$defs": whole["$defs"]} if part else whole
    )


def check(value, name, part=None):
    for error in validator(name, part).iter_errors(value) if AVAILABLE else ():
        where = f"{part or name} {list(error.absolute_path)}"
        raise AssertionError(f"{where}: {error.message[:500]}. {ADVICE}")


def one_of_each_shape(objects):
    """Validation is slow, and long lists repeat a few shapes."""
    return list({(*one, *map(type, one.values())): one for one in objects}.values())


def check_trace(trace):
    for kind, records in trace.records.items():
        for record in one_of_each_shape(records):
            check(record, "trace", kind)


def check_report(report, part=None):
    lists = {key: one_of_each_shape(v) for key, v in report.items() if isinstance(v, list)}
    check(report | lists, "report", part)
