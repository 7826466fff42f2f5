"""The reference process: a problem's own Python, in a sandbox that no submission shares."""
