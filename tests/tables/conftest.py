import pytest

import workings


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(saved):
    def read_content(content, file="data.csv", **options):
        return workings.read_table(saved(content, file), **options)

    return read_content


@pytest.fixture
def values():
    """A table as plain lists by column, with None where a cell is missing."""

    def of(table):
        frame = table.frame.astype(object)
        return frame.where(frame.notna(), None).to_dict("list")

    return of
