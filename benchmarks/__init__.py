"""Speed and quality measurements. See docs/performance.md."""
