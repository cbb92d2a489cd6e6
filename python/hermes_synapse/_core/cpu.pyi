def vector_path() -> str:
    """The instructions that the text kernels use in this build: `sse2`, `neon` or `portable`."""
