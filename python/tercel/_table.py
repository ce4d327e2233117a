"""Rows as JSON, CSV and Polars frames."""

import csv
import io
import json
from abc import ABC, abstractmethod
from typing import Any


def _as_cell(value: object) -> object:
    """A spreadsheet would take a name that starts like a formula for one."""
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value


class Table(ABC):
    @abstractmethod
    def summary(self, normalize: bool = False, decimals: int = 5) -> list[dict[str, Any]]: ...

    def to_json(self, normalize: bool = False, decimals: int = 5) -> str:
        """`summary` as JSON."""
        return json.dumps(self.summary(normalize, decimals))

    def to_csv(self, normalize: bool = False, decimals: int = 5) -> str:
        """`summary` as CSV."""
        rows, text = self.summary(normalize, decimals), io.StringIO()
        headings = {key: _as_cell(key) for row in rows for key in row}
        writer = csv.DictWriter(text, headings, lineterminator="\n")
        writer.writerow(headings)
        writer.writerows({key: _as_cell(value) for key, value in row.items()} for row in rows)
        return text.getvalue()

    def to_df(self, normalize: bool = False, decimals: int = 5) -> Any:
        """`summary` as a Polars frame. It needs the package polars."""
        try:
            import polars
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError("to_df needs Polars. To add it: pip install 'tercel[polars]'") from error
        return polars.DataFrame(self.summary(normalize, decimals))
