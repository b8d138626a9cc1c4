//! One module for each question.

pub mod calls;
pub mod counters;
pub mod data;
pub mod diff;
pub mod events;
pub mod exceptions;
pub mod health;
pub mod instructions;
pub mod overview;
pub mod profile;
pub mod tags;
pub mod text;
pub mod threads;
pub mod timeline;
pub mod triggers;
