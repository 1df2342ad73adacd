//! What rootfence keeps on the disk. Nothing here decides a verdict.

pub mod approvals;
pub mod checkpoint;
pub mod inbox;
pub mod log;
pub mod memory;
pub mod placeholders;
