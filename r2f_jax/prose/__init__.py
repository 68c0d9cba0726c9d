"""Text as people and language models write it, turned into sentences that a reader can judge alone."""
