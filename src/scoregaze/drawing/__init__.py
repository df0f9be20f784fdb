"""Pictures made from an alignment: the overlay, the flattened page, and the stages of seeing."""
