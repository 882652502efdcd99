"""Every stated limit. Input past one is refused at once; docs/limits.md lists them."""

#: Bytes in one line of a text file.
LINE_BYTES = 16 * 2**20
#: A compressed file may expand past this many bytes only while it stays under the ratio.
EXPANDED_BYTES = 256 * 2**20
EXPANSION_RATIO = 400
#: Columns in a table.
COLUMNS = 100_000
#: Rows that may be skipped below a table.
FOOTER_ROWS = 1_000
#: Classes of a target.
CLASSES = 1_000
#: Folds of a cross-validation.
FOLDS = 100
#: Parameters in the table of one joint group of columns.
JOINT_PARAMETERS = 10_000_000
#: Rows, and cells, that are held to learn from; past either, work goes on with a uniform sample.
SAMPLE_ROWS = 2_000_000
SAMPLE_CELLS = 200_000_000
#: Tokens times classes that a scorecard keeps of a text column; past that, the commonest tokens.
WORD_CELLS = 2_000_000
#: Cells of one joint group that SQL spells out.
SQL_CELLS = 1_000_000
#: Characters in a loss formula.
FORMULA_LENGTH = 500
#: Baskets, and the items in all of them together.
BASKETS = 100_000_000
BASKET_ENTRIES = 500_000_000
#: Items in a significant rule, and the itemsets tested for each size; past that the threshold rises.
TESTED_SIZE = 6
TESTED_SETS = 1_000_000
#: Cells in a cross table, or in the shares of each value by group.
TABLE_CELLS = 20_000_000
#: Resamples or repeats, and the rows in one of them.
REPEATS = 10_000_000
RESAMPLED_ROWS = 200_000_000
#: Rows in a sample that is drawn.
DRAWN_ROWS = 1_000_000_000
#: Rows times groups, where the groups of a post-stratified sample are compared or tested.
POSTSTRATIFIED_CELLS = 50_000_000
#: Groups of a sample that are compared at once.
COMPARED_DOMAINS = 1_000
#: Columns whose every pair is measured.
PAIRED_COLUMNS = 5_000
#: Bytes in one message of a mailbox.
MESSAGE_BYTES = 2**30
#: Bytes in a saved model.
SAVED_BYTES = 2**30
