"""How a check fails."""


class Violation(Exception):
    """Its text is the promise that was broken, and then the evidence."""


def require(condition, promise, *evidence):
    if not condition:
        raise Violation(f"{promise}: {', '.join(map(str, evidence))}")
