"""The default training method: collapsed Gibbs sampling, averaged over the late sweeps."""
