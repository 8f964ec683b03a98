# For an embedder, which compares this with each option.
user: "{{ text }}"
