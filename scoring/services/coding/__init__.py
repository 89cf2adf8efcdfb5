"""How a response gets its code: the ledger, ratings, group release and audits."""
