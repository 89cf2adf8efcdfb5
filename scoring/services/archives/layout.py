"""What an archive holds. It is a zip of JSON and plain arrays, so opening one runs no code."""

FORMAT = 2

CONTENTS = "contents.json"
HISTORY = "history.jsonl"
MODELS = "models/"

ITEM = ("key", "domain", "stem", "guide", "references", "codes_declared", "former_keys", "former_stems", "by_groups")
CODE = ("value", "label", "score", "missing", "description", "example", "retired", "merged_into", "from_responses")
SINCE_FORMAT_2 = {"former_keys": [], "former_stems": [], "from_responses": False, "by_groups": None, "floor": None}
"""The fields that an archive of format 1 lacks, with the values that they then have."""
SUBSAMPLE = ("language", "stem", "guide", "references", "code_wording", "human_only", "priority")
VERSION = ("number", "manifest", "evidence", "trained_on", "matches")
