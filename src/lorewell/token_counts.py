"""A cautious count of a language model's tokens, with no tokenizer."""

# English averages over four bytes a token, and ids, code and other scripts about three.
BYTES_PER_TOKEN = 3


def estimate_tokens(text: str) -> int:
    """About how many tokens a text takes, rounded up."""
    return -(-len(text.encode()) // BYTES_PER_TOKEN)
