"""Changes that other apps must follow in their own tables. Each is sent inside the change's transaction."""

from django.dispatch import Signal

code_merged = Signal()
"""With the codes `old` and `new`."""
removing_code = Signal()
"""With `code`. A receiver that answers True still needs it."""
code_corrected = Signal()
"""With `responses` and `code`, after an amendment or a file that replaces their code."""
removing_batch = Signal()
"""With `batch`. A receiver may answer with the reason why it has to stay."""
sent_back = Signal()
"""With the ids of the `responses`."""
text_replaced = Signal()
"""With the ids of the `responses`."""
