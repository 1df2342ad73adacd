//! Progress and a deadline for long work.

use std::cell::Cell;
use std::io;
use std::time::Instant;

/// Counts the files that long work has handled, reports that, and ends the work at a deadline.
pub struct Watch<'w> {
    deadline: Option<Instant>,
    progress: &'w dyn Fn(usize),
    count: Cell<usize>,
}

impl<'w> Watch<'w> {
    pub fn until(deadline: Instant) -> Self {
        Self { deadline: Some(deadline), progress: &|_| {}, count: Cell::new(0) }
    }

    pub fn reporting(progress: &'w dyn Fn(usize)) -> Self {
        Self { deadline: None, progress, count: Cell::new(0) }
    }

    pub(super) fn tick(&self) -> io::Result<()> {
        self.count.set(self.count.get() + 1);
        (self.progress)(self.count.get());
        self.check_time()
    }

    pub(super) fn check_time(&self) -> io::Result<()> {
        match self.deadline {
            Some(deadline) if Instant::now() > deadline => {
                Err(io::Error::new(io::ErrorKind::TimedOut, "there is too much to save in time"))
            }
            _ => Ok(()),
        }
    }
}
