//! Finds manifests that use an API which the server no longer serves. Helm cannot even upgrade away from one.

use super::shared::wording::{declarer, place_to_edit};
use super::{Check, Findings};
use crate::model::{NextApply, Path, Rule};
use crate::sources::Member;

pub(super) fn check(check: &Check, findings: &mut Findings) {
    let source = check.source;
    // Last-applied only says what was applied once; the file may have moved on.
    if source.release.is_none() && !source.is_proposed() {
        return;
    }
    let Some(discovery) = check.cluster.discovery().present() else {
        return;
    };
    for member in source
        .members
        .iter()
        .filter(|member| !member.is_served && member.declared.is_some())
    {
        // Helm resolves every kind before it applies anything, so a definition among its templates comes too late.
        let comes_first = |definition: &&Member| source.applier_of(definition).helm().is_none();
        if source.is_proposed() && source.members.iter().filter(comes_first).any(|it| defines(it, member)) {
            continue;
        }
        let (key, api_version) = (&member.key, &member.api_version);
        findings.account_for(Rule::ApiRemoved, key, &Path::default());
        let served = discovery
            .preferred(&key.group, &key.kind)
            .map(|resource| resource.api_version());
        let change = match &served {
            Some(served) => format!("Use {served} in {}.", place_to_edit(source, member)),
            None if key.is_built_in() => format!("Remove it from {}.", place_to_edit(source, member)),
            None => format!(
                "Install the CustomResourceDefinition of {}, or stop declaring the object.",
                key.kind
            ),
        };
        let stored = if source.release.is_some() {
            " Helm reads the stored manifest before any upgrade, so rewrite that too, as the helm-mapkubeapis plugin does."
        } else {
            ""
        };
        let message = format!(
            "{key} is {api_version} in {}, and this server does not serve that.",
            declarer(source)
        );
        findings
            .report(
                Rule::ApiRemoved,
                format!("{} {api_version} is not served", key.kind),
                message,
            )
            .at(member, &Path::of("apiVersion"))
            .values(
                Some(&api_version.as_str().into()),
                served.map(|served| served.as_str().into()).as_ref(),
            )
            .next_apply(NextApply::Fails)
            .fix(change + stored);
    }
}

fn defines(definition: &Member, member: &Member) -> bool {
    let spec = definition.body().get("spec");
    definition.key.is_definition() && member.key.is(spec.get("group").text(), spec.at("names.kind").text())
}
