"""Sentences, windows and words, with offsets into the original text."""
