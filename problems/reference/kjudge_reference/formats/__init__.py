"""One module for each problem format. Each defines `load(source: Source) -> Problem`."""
