"""What an archive holds. It is a zip of JSON and plain arrays, so opening one runs no code."""

FORMAT = 1

CONTENTS = "contents.json"
HISTORY = "history.jsonl"
MODELS = "models/"

ITEM = ("key", "domain", "stem", "guide", "references", "codes_declared")
CODE = ("value", "label", "score", "missing", "description", "example", "retired", "merged_into")
SUBSAMPLE = ("language", "stem", "guide", "references", "code_wording", "human_only", "priority")
VERSION = ("number", "manifest", "evidence", "trained_on", "matches")
