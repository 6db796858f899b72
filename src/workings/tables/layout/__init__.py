"""Where the tables of a sheet are, and which of their rows are data.

A reader fills a `sheet`. `blocks` splits it into tables, each with its `header` and `footer`.
`body` gathers one table's rows into a `grid`, from which `totals` takes the rows that sum others.
"""
