"""Measures attune beside perf, on programs that we did not write. See docs/performance.md."""
