"""Rendering of runs: an offline page, films, terminal summaries, and the lab's figures."""
