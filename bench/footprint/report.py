#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""report.py SYSTEM_MAP TRACES [ROW...]: print the results, and the profile of each ROW.

TRACES is the plugin's directory. Standard input is what "hit -f" printed: for each
series there, in order, a line "ROW COLUMN OPERATION".
"""

import sys
from pathlib import Path

import steps


def main(system_map: str, traces: str, *profiled: str) -> None:
    symbols = steps.Symbols(Path(system_map))
    bases: dict[str, steps.Operation] = {}
    for number, line in enumerate(sys.stdin):
        row, column, operation = line.split()
        op = steps.typical(Path(traces), number, symbols)
        if row == f"{operation}_base":
            bases[operation], base = op, steps.Operation()
        else:
            base = bases[operation]

        added = steps.totals(op)
        added.subtract(steps.totals(base))
        for measure, unit in steps.UNITS.items():
            print(f"R {row}:{measure} {column} {added[measure]} {unit}")
        if row in profiled:
            print(f"\nWhat {row} adds in each function, for {column}:",
                  *steps.function_table(op, base, symbols),
                  f"\nThe data lines that {row} adds, for {column}:",
                  *steps.data_table(op, base, symbols), "", sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
