//! The exit status of a command.

use crate::report::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Clean = 0,
    /// There are findings or differences.
    Found = 1,
    /// Something could not be read, whatever else was found.
    Incomplete = 2,
}

impl Status {
    pub fn of(report: Report, found: bool) -> Status {
        match (report.is_complete(), found) {
            (false, _) => Status::Incomplete,
            (true, true) => Status::Found,
            (true, false) => Status::Clean,
        }
    }
}
