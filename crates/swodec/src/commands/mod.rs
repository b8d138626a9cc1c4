//! One module for each command.

pub mod calls;
pub mod counters;
pub mod data;
pub mod diff;
pub mod doctor;
pub mod events;
pub mod exceptions;
pub mod gmon;
pub mod init;
pub mod instructions;
pub mod listing;
pub mod manual;
pub mod probes;
pub mod profile;
pub mod record;
pub mod report;
pub mod setup;
pub mod tags;
pub mod text;
pub mod threads;
pub mod timeline;
pub mod top;
