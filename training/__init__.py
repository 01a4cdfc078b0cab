"""Iterative online DPO on trajectories of the research graph."""
