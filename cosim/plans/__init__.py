"""Plan languages, compiled to instructions: BML, PlayerML and story graphs."""
