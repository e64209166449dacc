//! Plays each file in `tests/cases` against a real API server, then checks what kubedrift says.

mod answer;

use std::fs;
use std::path::{Path, PathBuf};

pub use answer::Answer;
use answer::{alarms, findings};
use serde_json::Value;
use walkdir::WalkDir;

use crate::harness::{self, Cluster, Namespace, Output, Pair, Trial};
use crate::recordings;

/// One test for each case and each pair that it applies to: `cases::k8s_1_34_helm_3::drift::image_set_by_hand`.
pub fn tests() -> Vec<Trial> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let cases: Vec<Case> = WalkDir::new(&root)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.expect("a readable folder of cases").into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "sh"))
        .map(|path| Case::read(&root, path))
        .collect();
    let mut tests = Vec::new();
    for &pair in Pair::all() {
        for case in cases.iter().filter(|case| case.is_played_on(pair)).cloned() {
            tests.push(harness::test(
                module_path!(),
                &format!("{pair}::{}", case.name),
                move || case.play(pair),
            ));
        }
    }
    tests
}

/// A bash file that sets a scene with `prelude.sh`, and whose comments state the right answer.
#[derive(Clone)]
struct Case {
    path: PathBuf,
    name: String,
    namespace: String,
    answer: Answer,
    runs_argo_cd: bool,
}

impl Case {
    fn read(root: &Path, path: PathBuf) -> Self {
        let relative = path
            .strip_prefix(root)
            .expect("a case under the root")
            .with_extension("");
        let name = relative.to_string_lossy().replace('/', "::").replace('-', "_");
        let stem: String = relative
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .chars()
            .take(63)
            .collect();
        let namespace = stem.trim_matches('-').to_owned();
        let text = fs::read_to_string(&path).expect("a readable case");
        let answer = Answer::read(&text, &namespace).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        Self {
            path,
            name,
            namespace,
            answer,
            runs_argo_cd: text.contains("argo_app "),
        }
    }

    /// Argo CD renders charts with a helm of its own and needs a recent Kubernetes, so one pair is enough for it.
    fn is_played_on(&self, pair: Pair) -> bool {
        self.answer.applies_to(pair) && (pair == Pair::usual() || !self.runs_argo_cd)
    }

    /// The second pair shares the work with the first, wherever it plays the case.
    fn pair_for_dumps(&self) -> Option<Pair> {
        let first_two = Pair::all().iter().take(2).copied();
        first_two.rev().find(|&pair| self.is_played_on(pair))
    }

    fn play(&self, pair: Pair) {
        let cluster = if self.runs_argo_cd {
            Cluster::shared_with_argo_cd()
        } else {
            Cluster::shared_for(pair)
        };
        let namespace = Namespace::create(&cluster, self.namespace.clone());
        let path = self.path.to_string_lossy();
        let set_up = namespace.try_sh(&format!(
            "source {}",
            shlex::try_quote(&path).expect("a path without NUL")
        ));
        assert!(set_up.status == Some(0), "the set-up failed with {set_up}");

        let output = self.check(&namespace);
        let faults = self.answer.faults_of(&output);
        assert!(faults.is_empty(), "{}\n\n{output}", faults.join("\n"));
        let has_flag = |flag: &str| self.answer.arguments.iter().any(|argument| argument == flag);
        if pair == Pair::usual() && !has_flag("-f") {
            recordings::assert_snapshot_gives_the_same(&namespace, &self.answer.arguments, &output);
        }
        // The dumps are an administrator's, so they show what a user with few rights could not see.
        if Some(pair) == self.pair_for_dumps() && !has_flag("-f") && !has_flag("--context") {
            recordings::assert_dumps_agree(&namespace, &output);
        }
        if self.answer.fix_works || self.answer.then.is_some() {
            self.prove_fixes(&namespace, &output);
        } else {
            apply_again(&namespace, &output);
        }
    }

    fn check(&self, namespace: &Namespace) -> Output {
        namespace.kubedrift(&self.answer.arguments).args(["-o", "json"]).run()
    }

    /// Runs each fix that is a command, as a user would paste it, and requires that no alarm is left.
    fn prove_fixes(&self, namespace: &Namespace, before: &Output) {
        let found = findings(before).unwrap_or_default();
        let mut commands = Vec::new();
        if self.answer.fix_works {
            let fixes = alarms(&found).filter_map(|alarm| alarm["fix"].as_str());
            // A fix that offers a choice begins with prose, and its commands need the step that follows.
            let fixes = fixes.filter(|fix| self.answer.then.is_some() || is_command(fix));
            for command in fixes.flat_map(str::lines).filter(|line| is_command(line)) {
                if !commands.iter().any(|earlier| earlier == command) {
                    commands.push(command.to_owned());
                }
            }
            assert!(!commands.is_empty(), "no alarm has a command for its fix: {before}");
        }
        if let Some(then) = &self.answer.then {
            commands.push(format!("KEEP='{}'\n{then}", save_kept_values(namespace, &found)));
        }
        for command in &commands {
            // The lab has no garbage collector to wait for. The case's next step stands in for it.
            let fixed = namespace.try_sh(&command.replace("--cascade=orphan", "--cascade=orphan --wait=false"));
            assert!(fixed.status == Some(0), "this fix failed:\n{command}\n\n{fixed}");
        }
        let after = self.check(namespace);
        let left = findings(&after).unwrap_or_default();
        if has_only_conflicts(&left) {
            // A controller's conflict has no command for a fix, so it stays. Helm itself then has to confirm it.
            let is_old =
                |alarm: &Value| alarm["fix"].as_str().is_some_and(|fix| !is_command(fix)) && found.contains(alarm);
            if alarms(&left).all(is_old) {
                return apply_again(namespace, &after);
            }
            if before.stdout.contains("may need --force-conflicts") {
                return self.prove_fixes(namespace, &after);
            }
        }
        let is_clean = after.status == Some(0) && findings(&after).is_some_and(|left| alarms(&left).next().is_none());
        assert!(
            is_clean,
            "these fixes left an alarm:\n{}\n\n{after}",
            commands.join("\n")
        );
    }
}

fn has_only_conflicts(findings: &[Value]) -> bool {
    alarms(findings).next().is_some() && alarms(findings).all(|alarm| alarm["rule"] == "apply-conflict")
}

/// `ok` promises that applying a release again succeeds, and `apply-conflict` that it fails. So the release is upgraded to
/// a chart that prints its manifest, which needs neither its own chart nor its values. A controller applies in a way of
/// its own, and an ignore rule waives the promise.
fn apply_again(namespace: &Namespace, output: &Output) {
    let Some(found) = findings(output) else { return };
    if output.status != Some(0) && !has_only_conflicts(&found) || output.stdout.contains("\"Ignored\"") {
        return;
    }
    for source in output.json()["sources"].as_array().into_iter().flatten() {
        if source["kind"] != "helm" || source["status"] != "deployed" {
            continue;
        }
        let release = format!("{} --namespace {}", source["name"], source["namespace"]);
        let applied = namespace.try_sh(&format!(
            "manifest=$(helm get manifest {release}) || {{ export HELM_DRIVER=configmap; manifest=$(helm get manifest {release}); }}
            [[ $manifest =~ helm.toolkit.fluxcd.io/name|objectset.rio.cattle.io ]] && exit
            chart again 1.0.0 <<<'{{{{ .Files.Get \"manifest\" }}}}'; echo \"$manifest\" >again/manifest
            helm upgrade {release} ./again"
        ));
        let is_conflict = alarms(&found).any(|alarm| alarm["source"]["name"] == source["name"]);
        let is_right = if is_conflict {
            applied.stderr.contains("conflict")
        } else {
            applied.status == Some(0)
        };
        assert!(
            is_right,
            "applying {release} again gave {applied}\n\nThe check was {output}"
        );
    }
}

fn is_command(text: &str) -> bool {
    ["kubectl ", "helm ", "HELM_DRIVER="]
        .iter()
        .any(|start| text.starts_with(start))
}

/// Writes each alarm's `keep` to a file, and returns Helm's flags for those.
fn save_kept_values(namespace: &Namespace, found: &[Value]) -> String {
    let kept = alarms(found)
        .map(|alarm| &alarm["keep"])
        .filter(|values| !values.is_null());
    let flags = kept.enumerate().map(|(number, values)| {
        let name = format!("keep-{number}.json");
        fs::write(namespace.folder().join(&name), values.to_string()).expect("a writable folder");
        format!("-f {name}")
    });
    flags.collect::<Vec<_>>().join(" ")
}
