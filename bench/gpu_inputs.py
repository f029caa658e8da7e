"""The text of the files that the report on a GPU solves. Its host may have no NumPy."""

import random


def decays(noise: float) -> str:
    return f"""maximize = "I(k; y)"
data.t = {[1 + step / 6.25 for step in range(26)]}
parameters.k = {{ range = [0, 1], size = 5 }}
statistics.y = "normal([mean(k ^ t[i]) for i in 1:26], {noise})"
"""


def scattered(rows: int, cells: int = 8) -> str:
    """In Matrix Market's format."""
    draws = random.Random(0)
    lines = ["%%MatrixMarket matrix coordinate real general", f"{rows} {rows // 4} {rows * cells}"]
    for row in range(rows):
        shares = [draws.expovariate(1) for _ in range(cells)]
        columns, total = draws.sample(range(rows // 4), cells), sum(shares)
        lines += [f"{row + 1} {column + 1} {share / total}" for column, share in zip(columns, shares, strict=True)]
    return "\n".join(lines)


def counts(size: int) -> str:
    draws = random.Random(0)
    header = ",".join(["sent", *(f"out{column}" for column in range(size))])
    rows = (",".join([f"in{row}", *(str(draws.randrange(200)) for _ in range(size))]) for row in range(size))
    return "\n".join([header, *rows])
