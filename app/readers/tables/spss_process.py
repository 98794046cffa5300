"""A program that turns the SPSS file on its input into JSON lines: its variables, then each row.

ReadStat crashes on some damaged files, so it must not run in the service's own process.
"""

import json
import resource
import sys
from typing import Any

import pyreadstat

_CELL_BYTES = 32  # of a loaded number


def main(max_bytes: int, max_seconds: int, encoding: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold the file's text
    resource.setrlimit(resource.RLIMIT_CPU, (max_seconds, max_seconds))

    file: Any = sys.stdin.buffer

    def load(**options: Any) -> Any:
        file.seek(0)
        return pyreadstat.read_sav(
            file,
            output_format="dict",
            user_missing=True,
            disable_datetime_conversion=True,
            encoding=encoding or None,
            **options,
        )

    _, facts = load(metadataonly=True)
    variables = [
        {
            "name": name,
            "label": label or "",
            "is_string": facts.readstat_variable_types[name] == "string",
            "format": facts.original_variable_types.get(name) or "",
            "measure": facts.variable_measure.get(name),
            "value_labels": list(facts.variable_value_labels.get(name, {}).items()),
            "missing": [(each["lo"], each["hi"]) for each in facts.missing_ranges.get(name, [])],
        }
        for name, label in facts.column_names_to_labels.items()
    ]
    width = sum(facts.variable_storage_width.values())
    size = (facts.number_rows or 0) * width
    print(json.dumps({"variables": variables, "size": size}), flush=True)
    n_at_once, n_rows = max(max_bytes // (width + _CELL_BYTES * len(variables)), 1), 0
    while n_rows % n_at_once == 0 and n_rows != facts.number_rows:
        start = n_rows
        for row in zip(*load(row_offset=start, row_limit=n_at_once)[0].values(), strict=True):
            print(json.dumps(row))
            n_rows += 1
        if n_rows == start:
            return


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
