"""Training R2F from labels on whole documents."""
