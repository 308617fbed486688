"""GEAttack, its baselines, and attacks on GDL models."""
