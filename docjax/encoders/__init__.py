"""Transformer encoders (BERT, RoBERTa, XLM-R, DeBERTa-v2 and v3) and their Hugging Face checkpoints.

Axis names, in annotations and einsums:

    b  batch     sequences in a batch       h  heads     attention heads
    q  queries   tokens that attend         d  depth     width of one head
    k  length    tokens attended to         w  width     width of the model
    r  offsets   relative positions         o  outputs   width of a projection
"""
