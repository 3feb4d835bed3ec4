"""The diffusion model that decides how each bar plays."""
