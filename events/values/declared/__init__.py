"""What `takes=` declares.

`describing` turns an annotation into a `schema`, which is data. `checking` holds a value against
that where there is no class, or none may run. `building` puts it through the class itself.
"""
