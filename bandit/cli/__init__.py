"""The command line. Imports wait until they are needed, so that --help and mistakes answer at once."""
