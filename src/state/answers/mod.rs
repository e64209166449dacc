//! One file a question.

use super::context::Context;
use crate::sources::helm::record::Depth;
use crate::sources::{Cluster, Source};
use crate::view::{Answer, Question};

pub fn answer(context: &Context, question: &Question) -> Answer {
    context.views(question.source());
    Answer::Refused(crate::mask::text("there is no answer to this question"))
}

/// Reads all that any question about the source could, so that a snapshot holds it.
pub fn preload(context: &Context, source: &Source) {
    for revision in source.release.iter().flat_map(|release| &release.revisions) {
        context.cluster.record(revision.holder, Depth::Whole);
    }
}
