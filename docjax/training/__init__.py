"""One trainer for every task. A task brings its batches, its loss and its evaluation."""
