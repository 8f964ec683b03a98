# For an embedder, which compares this with each of a field's values.
user: "{{ record }}"
