//! What is declared, and by whom.
//!
//! Each kind of source has a file that turns what the cluster holds into one `Source`, which is all that rules and panes see.

pub mod applier;
pub mod argocd;
pub mod claims;
mod cluster;
pub mod exemptions;
pub mod files;
pub mod fleet;
pub mod flux;
pub mod helm;
mod kubectl;
pub mod managers;
pub mod manifest;
mod member;
mod members;
pub mod prediction;
pub mod profile;
pub mod proposal;
pub mod selectors;
mod source;
mod tool;
pub mod witness;

pub use cluster::{Cluster, Via};
pub use member::{Applied, Member, last_applied};
pub use members::Members;
pub use source::{Attempt, Controller, Failure, Source};
pub use tool::Tool;

use crate::model::{SourceId, SourceKind};

/// Resolves the source as far as the cluster's facts have arrived. `files` matter to the file source alone.
pub fn resolve<'c>(cluster: &'c dyn Cluster, id: &SourceId, files: Option<&'c files::FileSet>) -> Source<'c> {
    fill_in(cluster, Source::new(id.clone()), files)
}

/// Resolves the source as `resolve` does, but without a release's orphans, the search for which takes a request for
/// each kind.
pub fn resolve_declared<'c>(cluster: &'c dyn Cluster, id: &SourceId) -> Source<'c> {
    fill_in(
        cluster,
        Source {
            seeks_orphans: false,
            ..Source::new(id.clone())
        },
        None,
    )
}

fn fill_in<'c>(cluster: &'c dyn Cluster, mut source: Source<'c>, files: Option<&'c files::FileSet>) -> Source<'c> {
    match source.id.kind {
        SourceKind::Helm => helm::resolve(cluster, &mut source),
        SourceKind::Argocd => argocd::resolve(cluster, &mut source),
        SourceKind::Flux => flux::resolve(cluster, &mut source),
        SourceKind::Kubectl => kubectl::resolve(cluster, &mut source),
        SourceKind::File => files.into_iter().for_each(|files| files.resolve(cluster, &mut source)),
    }
    source.note_what_is_out_of_reach(cluster);
    source
}
