"""Python that the generator writes."""
