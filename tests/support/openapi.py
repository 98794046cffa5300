"""Requests made from the examples in the OpenAPI document."""


def first_example(described):
    """The example that Swagger UI fills in, if there is one."""
    if named := described.get("examples"):
        return (next(iter(named.values()))["value"] if isinstance(named, dict) else named[0],)
    return (described["example"],) if "example" in described else ()


def example_request(document, path, operation, **in_path):
    """None if it needs a file, or an id in the path is not given and has no example."""
    query, body = {}, None
    for parameter in operation.get("parameters", []):
        example = first_example(parameter) or first_example(parameter["schema"])
        if parameter["in"] == "path" and parameter["name"] in in_path:
            example = (in_path[parameter["name"]],)
        if parameter["in"] == "path" and not example:
            return None
        if parameter["in"] == "path":
            path = path.replace(f"{{{parameter['name']}}}", str(example[0]))
        elif parameter["in"] == "query" and example:
            query[parameter["name"]] = example[0]
        elif parameter["in"] == "query" and "default" in parameter["schema"]:
            query[parameter["name"]] = parameter["schema"]["default"]
    if "requestBody" in operation:
        content = operation["requestBody"]["content"].get("application/json")
        if content is None:
            return None
        name = content["schema"].get("$ref", "").rpartition("/")[2]
        [body] = first_example(content) or first_example(document["components"]["schemas"][name])
    return path, query, body


def fields_of(document, operation):
    """("body", name) for the body's own fields, and ("nested", name) for those at any depth."""
    fields, seen, left = set(), set(), [("body", operation.get("requestBody", {}))]
    while left:
        place, node = left.pop()
        if isinstance(node, list):
            left += [(place, item) for item in node]
        elif isinstance(node, dict):
            if (name := node.get("$ref", "").rpartition("/")[2]) and (place, name) not in seen:
                seen.add((place, name))
                left.append((place, document["components"]["schemas"][name]))
            fields.update((place, name) for name in node.get("properties", ()))
            left += [("nested" if key == "properties" else place, v) for key, v in node.items()]
    return sorted(fields)


def operations(document):
    """Deletions come last, parts before wholes, so that the others find something."""
    found = [(method, path) for path, methods in document["paths"].items() for method in methods]
    return sorted(found, key=lambda o: (o[0] == "delete", "alias" not in o[1], -len(o[1])))
