"""A reproducible companion to "Online Multi-Armed Bandits with Adaptive Inference"."""
