"""Put a list into English."""


def listed(items: list[str], conjunction: str = "and") -> str:
    """Join items as a sentence does: "a, b and c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
