"""The `embryomap` command."""
