//! Simulated probes.
