"""A sandbox for generated code, built on Landlock and seccomp. It needs no root or namespaces."""
