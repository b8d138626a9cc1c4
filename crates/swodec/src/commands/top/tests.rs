//! The screen, on a test backend.
