"""The fewest couriers that meet a target."""
