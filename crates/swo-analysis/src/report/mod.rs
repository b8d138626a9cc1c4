//! What all reports are made of, and the checks on them. Nothing here knows an analysis.

pub mod budget;
