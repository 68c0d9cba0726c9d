"""What the document models stand on: text, encoders, devices, records and metrics. It knows no task."""
