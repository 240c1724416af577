"""A report as a dict of columns, and how it is shown in a terminal and in a notebook."""

from collections.abc import Iterable
from html import escape
from typing import Any

# A longer table is shown by its first and last rows.
MOST_ROWS_SHOWN = 20
# Every whole number up to this size is exact as a float.
LARGEST_EXACT = 2**53


class Table(dict[str, list[Any]]):
    """A report with the columns of the command's CSV file, as a dict from each column's name to its cells.

    `pandas.DataFrame(table)` and `polars.DataFrame(table)` take it as it is. The cells of one column are all
    `int`, all `float`, all `bool` or all `str`, except that an empty cell is `None`.
    """

    _csv: str

    def to_csv(self) -> str:
        """Returns the file that the command would write. Changes made to this dict do not appear in it."""
        return self._csv

    def _height(self) -> int:
        return max(map(len, self.values()), default=0)

    def _size(self) -> str:
        return f"{counted(self._height(), 'row')}, {counted(len(self), 'column')}"

    def _shown_columns(self) -> list[list[str]]:
        half = MOST_ROWS_SHOWN // 2
        is_long = self._height() > MOST_ROWS_SHOWN
        return [
            [shown(cell) for cell in [name, *([*cells[:half], "...", *cells[-half:]] if is_long else cells)]]
            for name, cells in self.items()
        ]

    def __repr__(self) -> str:
        padded = [[cell.rjust(max(map(len, cells))) for cell in cells] for cells in self._shown_columns()]
        lines = ["  ".join(row).rstrip() for row in zip(*padded, strict=False)]
        return "\n".join([*lines, f"[{self._size()}]"])

    def _repr_html_(self) -> str:
        rows = list(zip(*self._shown_columns(), strict=False))
        head = "".join(html_row("th", row) for row in rows[:1])
        body = "".join(html_row("td", row) for row in rows[1:])
        # These classes keep Jupyter from reading a label with dollar signs as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<table><thead>{head}</thead><tbody>{body}</tbody></table><p>{self._size()}</p></div>"
        )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shown(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.6g}"
    text = "" if cell is None else str(cell)
    # A user's label must not send control codes to the terminal.
    return text if text.isprintable() else repr(text)


def html_row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def narrowed(cells: list[Any]) -> list[Any]:
    """Gives a column of keys its natural type. The reports hold any number as a float, and a bool as text."""
    filled = [cell for cell in cells if cell is not None]
    if all(isinstance(cell, float) and cell.is_integer() and abs(cell) <= LARGEST_EXACT for cell in filled):
        return [None if cell is None else int(cell) for cell in cells]
    if all(cell in ("true", "false") for cell in filled):
        return [None if cell is None else cell == "true" for cell in cells]
    return cells


def make_table(parts: tuple[list[tuple[str, list[Any]]], str], knob_count: int = 0) -> Table:
    """The columns of a sweep's knobs come straight after the first, which is `scenario`."""
    columns, csv = parts
    table = Table()
    table._csv = csv
    for position, (name, cells) in enumerate(columns):
        # A CSV file can have a name twice, and a dict cannot. The suffix is the one that pandas would add.
        unique = name
        repeats = 0
        while unique in table:
            repeats += 1
            unique = f"{name}.{repeats}"
        table[unique] = narrowed(cells) if 1 <= position <= knob_count or name == "round" else cells
    return table
