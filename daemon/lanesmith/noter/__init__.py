"""The masked-token models that place the notes."""
