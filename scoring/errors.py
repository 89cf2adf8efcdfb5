"""The errors whose messages are written for users."""


class OmethiError(Exception):
    """Something that the user can put right. Commands, pages, jobs and the API show the message as it is."""


class ModelUnavailable(OmethiError):
    """A pretrained model, a saved model file, an extra or an embeddings service cannot be had."""
