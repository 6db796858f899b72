"""What to do about each kind of finding. It holds no data, so any model may see it."""

ADVICE = {
    "join_loses_rows": "If rows with no match should count, keep them with a left join.",
    "join_multiplies_rows": "Count each row once: filter instead of joining, or make the key "
    "unique before the join.",
    "wrong_join_key": "Check that the join matches the columns that really refer to each other.",
    "count_without_distinct": "If each should count once, count the distinct ones.",
    "blanks_in_groups": "If rows with a blank in the grouping column should count, keep them as "
    "a group of their own.",
    "blanks_in_arithmetic": "Decide what a blank means, and fill it in before calculating.",
    "blanks_in_comparison": "A comparison with a blank is never true. Test for blanks explicitly.",
    "other_spellings": "If these are one category, ignore case and spacing when comparing them.",
    "numbers_as_text": "Convert the column to numbers before sorting or comparing it.",
    "repeated_rows": "If the repeats are copies and not separate events, drop them first.",
    "totals_among_items": "Leave out the rows that total other rows, or use those alone.",
    "mixed_units": "Convert the amounts to one unit or currency, or give a figure for each.",
    "balances_summed": "Balances at different dates don't add up. Use those of one date.",
    "range_misses_last_day": "To include the whole last day, end the range before the next day.",
    "month_across_years": "If one year is meant, select the year as well.",
    "mean_of_means": "If each row should weigh the same, take one average over all the rows.",
    "whole_number_division": "Divide as decimals, so that the remainder is kept.",
    "tie": "Give all that tie, or say how the tie is to be broken.",
    "unordered_rows": "Sort the rows by what makes one the first or the last.",
    "bare_column": "Group by that column too, or aggregate it.",
    "absent_value": "Test for a value that the column really holds.",
    "empty_result": "Check the filter against the values that the column really holds.",
    "reading": "If the file is meant the other way, read it that way.",
    "file_warning": "Check that part of the file.",
}
