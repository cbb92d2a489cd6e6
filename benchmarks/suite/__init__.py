"""The asv suite: time and peak memory of each kernel, tracked from commit to commit."""
