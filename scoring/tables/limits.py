"""The sizes past which a file is refused, all well above what a PISA cycle brings."""

MEGABYTE = 1_000_000

FILE_BYTES = 4_000 * MEGABYTE
WORKBOOK_BYTES = 200 * MEGABYTE
"""Lower than for text, since a workbook's sheet is read into memory whole."""
UNPACKED_BYTES = 1_000 * MEGABYTE
WORKBOOK_CELLS = 50_000_000
COLUMNS = 16_000
TEXT_LENGTH = 30_000
NAME_LENGTH = 200
"""Of an item, a domain, a response id, a person id, a rater and a subgroup's value."""
CODE_LENGTH = 50
CODES_PER_ITEM = 200
CELL_LENGTH = 20 * MEGABYTE
"""Of any one cell. Testcenter packs a whole unit, drawings included, into one."""
