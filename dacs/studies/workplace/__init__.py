"""Studies that compare the layouts of a workplace."""
