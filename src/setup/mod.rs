//! A host's settings: putting rootfence into them, checking that it is on, and the host's own rules.

pub mod doctor;
pub mod install;
pub mod permissions;
pub mod trial;
