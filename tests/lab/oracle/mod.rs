//! The API server is the oracle for drift: an edit is drift exactly when the server then stores something else.
//!
//! `ORACLE_SEED` picks the objects and edits, and `ORACLE_COPIES` sets how many objects each pattern yields.

mod argo_cd;
mod edits;
mod manifests;
mod plans;

use std::collections::BTreeMap;
use std::{env, fs};

use edits::{Donors, Edit, find, unordered};
use fastrand::Rng;
use kubedrift::sources::manifest;
use serde_json::{Value, json};

use crate::harness::{Cluster, Namespace, Pair, Trial};
use crate::tests_on_every_pair;

/// The server refuses many random edits, so an object gets this many tries.
const TRIES: usize = 4;

/// Kinds whose lists an old server stores in an order of its own.
const SORTED: [&str; 2] = ["Endpoints", "HorizontalPodAutoscaler"];

pub fn tests() -> Vec<Trial> {
    let of_helm = tests_on_every_pair![each_edit_is_found_and_its_fix_works, next_apply_is_what_an_upgrade_does];
    of_helm
        .into_iter()
        .chain(argo_cd::tests())
        .chain(plans::tests())
        .collect()
}

fn each_edit_is_found_and_its_fix_works(pair: Pair) {
    let cluster = Cluster::shared_for(pair);
    let mut trial = Experiment::run(&cluster, "mended", 0);
    let alarms = trial.alarms();
    let mut errors = trial.run_fixes(&alarms);
    // What the server derived from an edit shows only when the edit is undone, and a fix may ask for another check.
    let asks_for_check = |alarm: &Value| alarm["fix"].to_string().contains("check again");
    let mut derived = trial.alarms();
    derived.retain(|name, _| {
        trial.objects.get(name).is_some_and(Sample::has_side_effects)
            || alarms.get(name).is_some_and(|it| it.iter().any(asks_for_check))
    });
    errors += &trial.run_fixes(&derived);
    assert!(
        trial.objects.len() > alarms.len() / 2,
        "only {} fixes are commands",
        trial.objects.len()
    );
    for (name, left) in trial.alarms() {
        let fixes: Vec<_> = alarms
            .get(&name)
            .into_iter()
            .flatten()
            .map(|alarm| alarm["fix"].to_string())
            .collect();
        let error = errors
            .lines()
            .find(|line| line.starts_with(&format!("{name} ")))
            .unwrap_or_default();
        trial.fault(
            &name,
            &format!("{} is left after {fixes:?} {error:.400}", describe(&left)),
        );
    }
    let refusals = trial.upgrade();
    for (name, alarms) in &alarms {
        let Some(Sample { edit: Some(edit), .. }) = trial.objects.get(name) else {
            continue;
        };
        let conflict = refusal_of(name, &refusals).filter(|it| it.contains("conflict") && !edit.is_beside(it));
        let is_foretold = |alarm: &Value| alarm["fix"].to_string().contains("--force-conflicts");
        if let Some(conflict) = conflict
            && !alarms.iter().any(is_foretold)
        {
            trial.fault(name, &format!("its fix does not foretell {conflict:.400}"));
        }
    }
    trial.conclude();
}

fn next_apply_is_what_an_upgrade_does(pair: Pair) {
    let cluster = Cluster::shared_for(pair);
    let mut trial = Experiment::run(&cluster, "upgraded", 1);
    let alarms = trial.alarms();
    let refusals = trial.upgrade();
    let upgraded = trial.read();
    for (name, alarms) in &alarms {
        let Some(Sample {
            edit: Some(edit), live, ..
        }) = trial.objects.get(name)
        else {
            continue;
        };
        let refusal = refusal_of(name, &refusals);
        // The server refuses most upgrades of a Pod, edited or not.
        if live["kind"] == "Pod" || refusal.is_some_and(|refusal| edit.is_beside(refusal)) {
            continue;
        }
        let [was, is] = edit.follow(live, &upgraded[name]).map(unordered);
        let outcome = match (refusal, was == is) {
            (Some(_), _) => "fails",
            (None, true) => "keeps",
            (None, false) => "reverts",
        };
        if !alarms.iter().any(|alarm| alarm["next_apply"] == outcome) {
            let refusal = refusal.unwrap_or_default();
            trial.fault(
                name,
                &format!("the upgrade {outcome}, not {} {refusal:.400}", alarms[0]["next_apply"]),
            );
        }
    }
    trial.conclude();
}

/// A release or an Application of random objects, most of which have been edited once.
struct Experiment<'c> {
    namespace: Namespace<'c>,
    objects: BTreeMap<String, Sample>,
    faults: Vec<String>,
}

struct Sample {
    declared: Value,
    installed: Value,
    edit: Option<Edit>,
    live: Value,
}

impl Sample {
    /// Whether the server did more than was asked, by defaulting or sorting.
    fn has_side_effects(&self) -> bool {
        self.edit
            .as_ref()
            .is_some_and(|edit| edit.applied_to(&self.installed) != self.live)
    }
}

impl<'c> Experiment<'c> {
    /// Requires no finding before the edits, and exactly the right alarms after them.
    fn run(cluster: &'c Cluster, name: &str, stream: u64) -> Self {
        let mut rng = dice(stream);
        let mut trial = Experiment::install(
            cluster,
            name,
            &mut rng,
            "release all <manifest 2>&1 | grep -v Warning: >&2",
        );
        let donors = trial.donors();
        for (name, found) in trial.findings(is_about_drift) {
            trial.fault(&name, &format!("found {}", describe(&found)));
            trial.objects.remove(&name);
        }
        trial.edit(&mut rng, &donors, replace);
        trial.judge();
        trial
    }

    /// `script` deploys the file `manifest`.
    fn install(cluster: &'c Cluster, name: &str, rng: &mut Rng, script: &str) -> Self {
        let namespace = cluster.namespace(name);
        let text = manifests::generate(
            rng,
            namespace.name(),
            setting("ORACLE_COPIES", 2),
            is_old(cluster.pair()),
        );
        fs::write(namespace.folder().join("manifest"), &text).expect("room for the manifest");
        // An old server does not publish a custom resource's defaults, so there it has none.
        let keyword = if is_old(cluster.pair()) { "example:" } else { "default:" };
        let definition = include_str!("gadgets.yaml").replace("default:", keyword);
        namespace.sh(&format!("serve gadgets.oracle.example.com <<'YAML'\n{definition}YAML"));
        namespace.sh(script);

        let mut trial = Experiment {
            namespace,
            objects: BTreeMap::new(),
            faults: Vec::new(),
        };
        let installed = trial.read();
        for object in manifest::read(&text).objects {
            let declared: Value = serde_json::from_str(&object.body.to_json()).expect("JSON");
            let (name, live) = (name_of(&declared), &installed[&name_of(&declared)]);
            trial.objects.insert(
                name,
                Sample {
                    declared,
                    installed: live.clone(),
                    edit: None,
                    live: live.clone(),
                },
            );
        }
        assert_eq!(trial.objects.len(), text.matches("---\n").count());
        trial
    }

    fn donors(&self) -> Donors {
        Donors::of(self.objects.values().map(|sample| &sample.installed))
    }

    fn edit(&mut self, rng: &mut Rng, donors: &Donors, editor: Editor) {
        for _ in 0..TRIES {
            let mut edits = Vec::new();
            for sample in self.objects.values_mut().filter(|sample| sample.edit.is_none()) {
                sample.edit = (0..20).find_map(|_| Edit::random(rng, donors, &sample.declared, &sample.live));
                edits.extend(sample.edit.as_ref().map(|edit| (&sample.live, edit)));
            }
            let stored = editor(&self.namespace, &edits);
            for stored in serde_json::Deserializer::from_str(&stored).into_iter::<Value>() {
                let stored = settings(stored.expect("kubectl's JSON"));
                self.objects
                    .entry(name_of(&stored))
                    .and_modify(|sample| sample.live = stored);
            }
            for sample in self
                .objects
                .values_mut()
                .filter(|sample| sample.live == sample.installed)
            {
                sample.edit = None;
            }
        }
        let edited = self.objects.values().filter(|sample| sample.edit.is_some()).count();
        assert!(
            edited > self.objects.len() / 2,
            "only {edited} of {} objects took an edit",
            self.objects.len()
        );
    }

    fn judge(&mut self) {
        let mut alarms = self.alarms();
        let mut faults = Vec::new();
        for (
            name,
            sample @ Sample {
                declared,
                installed,
                edit,
                live,
            },
        ) in &self.objects
        {
            let found = alarms.remove(name).unwrap_or_default();
            let is_right = match (edit, &found[..]) {
                (None, found) => found.is_empty(),
                (Some(edit), []) if edit.is_mere_spelling(installed, live) => true,
                (Some(_), found) if sample.has_side_effects() || SORTED.iter().any(|kind| live["kind"] == *kind) => {
                    !found.is_empty()
                }
                (Some(edit), [gone, new]) if edit.swaps_a_member_of_a_set(installed) => {
                    gone["rule"] == "drift-changed" && new["rule"] == "drift-added"
                }
                (Some(edit), found) => {
                    let is_right = |alarm: &Value| {
                        let path = alarm["path"].as_str().unwrap_or_default();
                        alarm["rule"] == edit.rule(declared) && edit.is_at(path, declared, installed, live)
                    };
                    (1..=edit.most_findings()).contains(&found.len()) && found.iter().all(is_right)
                }
            };
            faults.extend((!is_right).then(|| (name.clone(), format!("found {}", describe(&found)))));
        }
        for (name, fault) in faults {
            self.fault(&name, &fault);
        }
    }

    /// Returns the errors, each after its object's name. An object with another kind of fix leaves the experiment.
    fn run_fixes(&mut self, alarms: &BTreeMap<String, Vec<Value>>) -> String {
        let mut script = Vec::new();
        for (name, alarms) in alarms {
            for fix in alarms.iter().filter_map(|alarm| alarm["fix"].as_str()) {
                // A value that no command may carry is restored by a rollback, which would hide other fixes' faults.
                if fix.starts_with("kubectl ") && !fix.contains(" edit ") {
                    script.push(format!("{{\n{fix}\n}} 2>&1 >/dev/null | sed 's/^/{name} /' || true"));
                } else {
                    self.objects.remove(name);
                }
            }
        }
        fs::write(self.namespace.folder().join("fixes"), script.join("\n")).expect("room for the fixes");
        self.namespace.sh("source fixes")
    }

    /// Returns Helm's errors.
    fn upgrade(&self) -> String {
        self.namespace.try_sh("release all <manifest").stderr
    }

    fn alarms(&self) -> BTreeMap<String, Vec<Value>> {
        self.findings(|finding| finding["severity"] != "info" && is_about_drift(finding))
    }

    /// By the object's name.
    fn findings(&self, counts: impl Fn(&Value) -> bool) -> BTreeMap<String, Vec<Value>> {
        let report = self
            .namespace
            .kubedrift(["check", "-n", self.namespace.name(), "-o", "json"])
            .run()
            .json();
        assert_eq!(report["complete"], true, "{}", report["gaps"]);
        let mut found = BTreeMap::<_, Vec<_>>::new();
        for finding in report["findings"]
            .as_array()
            .expect("findings")
            .iter()
            .filter(|finding| counts(finding))
        {
            let name = finding["object"]["name"]
                .as_str()
                .unwrap_or_else(|| panic!("no object in {finding}"));
            found.entry(name.to_owned()).or_default().push(finding.clone());
        }
        found
    }

    fn read(&self) -> BTreeMap<String, Value> {
        let mut list = self.namespace.try_sh("k get -f manifest -o json").exits(0).json();
        let items = list["items"].as_array_mut().expect("a list").drain(..);
        items.map(|object| (name_of(&object), settings(object))).collect()
    }

    fn fault(&mut self, name: &str, what: &str) {
        let Some(Sample {
            declared,
            installed,
            edit,
            ..
        }) = self.objects.get(name)
        else {
            return;
        };
        let story = edit.as_ref().map_or("untouched".into(), |edit| {
            let [declared, was] = [declared, installed].map(|it| json!(find(it, &edit.place)).to_string());
            format!("{:.300} (declared {declared:.200}, was {was:.200})", edit.to_string())
        });
        self.faults
            .push(format!("{} {name}, {story}: {what}", declared["kind"]));
    }

    fn conclude(self) {
        assert!(self.faults.is_empty(), "{}", self.faults.join("\n"));
    }
}

/// Makes each edit to its live object, and returns the JSON of those that the server took.
type Editor = fn(&Namespace, &[(&Value, &Edit)]) -> String;

/// One kubectl does it all. It also rewrites last-applied, where an object has it.
fn replace(namespace: &Namespace, edits: &[(&Value, &Edit)]) -> String {
    let edited: Vec<_> = edits.iter().map(|(live, edit)| edit.applied_to(live)).collect();
    let list = json!({"apiVersion": "v1", "kind": "List", "items": edited}).to_string();
    fs::write(namespace.folder().join("edits.json"), list).expect("room for the edits");
    namespace
        .try_sh("k replace --validate=false -f edits.json -o json")
        .stdout
}

/// The part of Helm's errors that is about this object.
fn refusal_of<'a>(name: &str, errors: &'a str) -> Option<&'a str> {
    let is_named = |text: &&str| {
        text.split(|c: char| !c.is_alphanumeric() && c != '-')
            .any(|word| word == name)
    };
    errors.split("&&").find(is_named)
}

/// Each test that runs on one seed takes its own stream, 0 or 1.
fn dice(stream: u64) -> Rng {
    Rng::with_seed(setting("ORACLE_SEED", 1_u64) * 2 + stream)
}

fn is_old(pair: Pair) -> bool {
    pair.kubernetes < "1.24"
}

fn setting<T: std::str::FromStr>(name: &str, default: T) -> T {
    env::var(name).map_or(default, |text| {
        text.parse().unwrap_or_else(|_| panic!("{name} is no number"))
    })
}

fn name_of(object: &Value) -> String {
    object["metadata"]["name"].as_str().expect("a name").to_owned()
}

/// The object without what changes at every write.
fn settings(mut object: Value) -> Value {
    let remove = |map: &mut Value, key| map.as_object_mut().map(|map| map.remove(key));
    remove(&mut object, "status");
    remove(&mut object["metadata"], "resourceVersion");
    remove(&mut object["metadata"], "generation");
    remove(
        &mut object["metadata"]["annotations"],
        "deprecated.daemonset.template.generation",
    );
    object
}

/// Random objects select no pods and name what does not exist. Those are true alarms, and no drift. So is a
/// conflict over an edit that changed no meaning, which `plans` holds against the server.
fn is_about_drift(finding: &Value) -> bool {
    !["selector-unmatched", "apply-conflict", "reference-missing"]
        .iter()
        .any(|rule| finding["rule"] == *rule)
}

fn describe(alarms: &[Value]) -> String {
    let line =
        |alarm: &Value| ["rule", "path", "desired", "live"].map(|key| format!("{:.120}", alarm[key].to_string()));
    format!(
        "[{}]",
        alarms
            .iter()
            .map(|alarm| line(alarm).join(" "))
            .collect::<Vec<_>>()
            .join("; ")
    )
}
