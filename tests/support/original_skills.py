"""Writes a `skills.db` in the original skill's layout."""

import hashlib
import json
import sqlite3
from contextlib import closing

_TABLES = """
PRAGMA journal_mode = WAL;
CREATE TABLE executions (
    execution_id TEXT PRIMARY KEY, task_type TEXT NOT NULL, execution_json TEXT NOT NULL, created_at REAL NOT NULL,
    success INTEGER NOT NULL
);
CREATE INDEX idx_executions_type ON executions (task_type);
CREATE TABLE skill_cards (
    skill_id TEXT PRIMARY KEY, task_type TEXT NOT NULL, name TEXT, description TEXT, skill_json TEXT NOT NULL,
    created_at REAL, last_updated REAL, invocation_count INTEGER, success_rate REAL
);
CREATE INDEX idx_skill_task ON skill_cards (task_type);
"""


def execution(id, task_type, names, success=True, at=1000.0, **fields):
    steps = [
        {"step_name": name, "started_at": at, "finished_at": at + 0.5, "success": True, "result": name, "error": None}
        for name in names
    ]
    whole = {"execution_id": id, "task_type": task_type, "steps": steps, "input_params": {}, "output_result": None}
    whole |= {"success": success, "total_time": 2.0, "created_at": at, **fields}
    return id, task_type, json.dumps(whole), at, success


def skill_card(task_type, steps, invocations=0, **fields):
    id = hashlib.md5(task_type.encode()).hexdigest()[:12]
    whole = {
        "skill_id": id,
        "task_type": task_type,
        "name": f"Skill {task_type}",
        "description": f"How to {task_type}",
        "steps": steps,
        "step_stats": {name: {"success_rate": 1.0, "avg_time_ms": 500.0, "occurrences": 2} for name in steps},
        "success_rate": 0.75,
        "avg_total_time": 2.0,
        "invocation_count": 0,
        "last_updated": 1000.0,
        "example_input": {},
        "confidence": 0.6,
        **fields,
    }
    return id, task_type, whole["name"], whole["description"], json.dumps(whole), 900.0, 1000.0, invocations, 0.75


def write_original(path, executions=(), cards=()):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(_TABLES)
        connection.executemany("INSERT INTO executions VALUES (?, ?, ?, ?, ?)", executions)
        connection.executemany("INSERT INTO skill_cards VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", cards)
    return path
