"""Quality on public data: python -m benchmarks.quality.NAME DATA_DIR"""
