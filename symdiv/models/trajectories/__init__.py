"""Mixtures of trajectories: latent classes of subjects who were measured at several times."""

from symdiv.models.trajectories.fitting import fit_trajectories
from symdiv.models.trajectories.result import TrajectoryFit

__all__ = ["TrajectoryFit", "fit_trajectories"]
