//! Keeps the job of each of many results, and says which to compute next.

use std::collections::BTreeMap;
use std::time::Duration;

use super::job::Job;

pub struct Scheduler<Key> {
    jobs: BTreeMap<Key, Job>,
}

impl<Key> Default for Scheduler<Key> {
    fn default() -> Self {
        Scheduler { jobs: BTreeMap::new() }
    }
}

impl<Key: Ord + Clone> Scheduler<Key> {
    /// Adds a result. A new one is due at once.
    pub fn add(&mut self, key: &Key) {
        if !self.jobs.contains_key(key) {
            self.jobs.insert(key.clone(), Job::default());
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&Key) -> bool) {
        self.jobs.retain(|key, _| keep(key));
    }

    pub fn finish(&mut self, key: &Key, job: Job) {
        self.jobs.insert(key.clone(), job);
    }

    /// Returns the results that are due. The longest wait comes first, so that a restless result cannot starve the
    /// others.
    pub fn due(&self) -> Vec<Key> {
        let mut due: Vec<_> = self.jobs.iter().filter(|(_, job)| job.is_due()).collect();
        due.sort_by_key(|(_, job)| job.outdated_since);
        due.into_iter().map(|(key, _)| key.clone()).collect()
    }

    /// How long the result that went out of date first has been waiting.
    pub fn delay(&self) -> Duration {
        self.jobs()
            .filter_map(|job| job.outdated_since)
            .min()
            .map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.jobs.values()
    }

    pub fn jobs_mut(&mut self) -> impl Iterator<Item = &mut Job> {
        self.jobs.values_mut()
    }
}
