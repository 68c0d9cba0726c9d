"""The shipped training configs, one file a run. Installed as `docjax_configs`."""
