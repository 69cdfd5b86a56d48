"""Many environments to a process, stepped as a batch."""

from gb_pixel_env.vector.batched import BatchedVectorEnv, make_vec

__all__ = ["BatchedVectorEnv", "make_vec"]
