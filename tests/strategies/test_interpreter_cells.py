"""How a provider's cells are made to run here, and how its output is compared with ours."""

import pandas as pd
import pytest

from workings.strategies.interpreting.comparison import shows
from workings.strategies.interpreting.translation import translated
from workings.strategies.interpreting.uploads import Uploads

UPLOADS = Uploads(tables={"sales.csv": "sales"}, files={"a.txt": "notes/a.txt"})
AS_TEXT = "io.StringIO(sales.to_csv(index=False))"


@pytest.mark.parametrize(
    ("written", "ours"),
    [
        ("d = pd.read_csv('/mnt/data/file-Ab1-sales.csv', dtype={'a': 'str'})", "d = sales.copy()"),
        ("d = pd.read_csv(Path('/files/input/9f2c') / 'sales.csv')", "d = sales.copy()"),
        ("d = pd.read_csv(os.getenv('INPUT_DIR', '.') + '/sales.csv')", "d = sales.copy()"),
        ("pd.read_csv('sales.csv', nrows=5)", f"import io\npd.read_csv({AS_TEXT}, nrows=5)"),
        ("d.to_csv('/mnt/data/top-sales.csv')", "d.to_csv('top-sales.csv')"),
        ("pd.read_csv('/tmp/outputs/top_sales.csv')", "pd.read_csv('top_sales.csv')"),
        ("open('/files/input/9f2c/a.txt')", "open('notes/a.txt')"),
        ("%matplotlib inline\nx = 1  # kept", "x = 1  # kept"),
        ('x = (5\n%y)  # "/tmpfile"', 'x = (5\n%y)  # "/tmpfile"'),
        ("x = (", "x = ("),
    ],
)
def test_a_cell_is_translated(written, ours):
    assert translated([written], UPLOADS) == [ours]


@pytest.mark.parametrize(
    ("code", "output", "is_same"),
    [
        ("print(0.1 + 0.2)", "FutureWarning: 3 things\n0.3", True),
        ("print(10**20 + 1)", str(10**20), False),
        ("print(1234567.89)", "1234567.88", False),
        ("print(-5)", "5", False),
        ("print('North')", "North East", False),
        ("print([1.5, 2])", "[np.float64(1.5), np.int64(2)]", True),
        ("print('a\\nb')", "b\na", False),
        ("print(t['n'])", "0    1.25\n1    2.50\nName: n, dtype: float32", True),
        ("print(t['n'])", "0    1.25\n1    2.75\nName: n, dtype: float64", False),
        ("t", "      n\n0  1.25\n1  2.50", True),
        ("t", "      n\n0  1.25\n1  2.75", False),
    ],
)
def test_outputs_are_compared(sandbox, code, output, is_same):
    run = sandbox.run(code, tables={"t": pd.DataFrame({"n": [1.25, 2.5]})})
    assert shows(output, run) is is_same
