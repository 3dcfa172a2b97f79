"""Writers for the files of a run."""
