"""The feed-forward network: its weights and kernels, its torch module, and its training."""
