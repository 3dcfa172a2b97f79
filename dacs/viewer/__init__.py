"""Rendering of runs: an offline HTML page, GIFs and filmstrips."""
