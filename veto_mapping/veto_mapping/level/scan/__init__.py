"""A phone's or a scanner's copy of the building, shown in place of the generated level."""
