//! The order of chart versions.

/// The version's numbers, and whether it is a release. Pre-releases often end in a commit, and have no order.
pub fn version_precedence(version: &str) -> Option<([u64; 3], bool)> {
    let version = version.trim_start_matches('v').split('+').next()?;
    let mut numbers = version.split('-').next()?.split('.').map(str::parse);
    let mut next = || numbers.next().unwrap_or(Ok(0)).ok();
    Some(([next()?, next()?, next()?], !version.contains('-')))
}
