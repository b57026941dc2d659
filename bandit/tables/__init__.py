"""From users' tables to contexts, arms and rewards."""
