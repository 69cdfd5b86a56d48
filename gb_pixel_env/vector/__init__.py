"""Vectors with many environments to a process."""

from gb_pixel_env.vector.batched import BatchedVectorEnv, make_vec

__all__ = ["BatchedVectorEnv", "make_vec"]
