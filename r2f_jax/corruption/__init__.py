"""Training rows of one claim each: real claims, minimal corruptions of them, and generated scenes."""
