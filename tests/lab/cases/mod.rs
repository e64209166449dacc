//! Plays each file in `tests/cases` against a real API server, then checks what kubedrift says.

mod answer;

use std::fs;
use std::path::{Path, PathBuf};

pub use answer::Answer;
use answer::{alarms, findings};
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
            tests.push(harness::test(module_path!(), &format!("{pair}::{}", case.name), move || case.play(pair)));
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
        let relative = path.strip_prefix(root).expect("a case under the root").with_extension("");
        let name = relative.to_string_lossy().replace('/', "::").replace('-', "_");
        let stem: String = relative.file_name().unwrap_or_default().to_string_lossy().chars().take(63).collect();
        let namespace = stem.trim_matches('-').to_owned();
        let text = fs::read_to_string(&path).expect("a readable case");
        let answer = Answer::read(&text, &namespace).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        Self { path, name, namespace, answer, runs_argo_cd: text.contains("argo_app ") }
    }

    /// Argo CD renders charts with a helm of its own and needs a recent Kubernetes, so one pair is enough for it.
    fn is_played_on(&self, pair: Pair) -> bool {
        self.answer.applies_to(pair) && (pair == Pair::usual() || !self.runs_argo_cd)
    }

    fn play(&self, pair: Pair) {
        let cluster = if self.runs_argo_cd { Cluster::shared_with_argo_cd() } else { Cluster::shared_for(pair) };
        let namespace = Namespace::create(&cluster, self.namespace.clone());
        let path = self.path.to_string_lossy();
        let set_up = namespace.try_sh(&format!("source {}", shlex::try_quote(&path).expect("a path without NUL")));
        assert!(set_up.status == Some(0), "the set-up failed with {set_up}");

        let output = self.check(&namespace);
        let faults = self.answer.faults_of(&output);
        assert!(faults.is_empty(), "{}\n\n{output}", faults.join("\n"));
        if pair == Pair::usual() && !self.answer.arguments.iter().any(|argument| argument == "-f") {
            recordings::assert_snapshot_gives_the_same(&namespace, &self.answer.arguments, &output);
            // The dumps are an administrator's, so they show what a user with few rights could not see.
            if !self.answer.arguments.iter().any(|argument| argument == "--context") {
                recordings::assert_dumps_agree(&namespace, &output);
            }
        }
        if self.answer.fix_works {
            self.prove_fixes(&namespace, &output);
        }
    }

    fn check(&self, namespace: &Namespace) -> Output {
        namespace.kubedrift(&self.answer.arguments).args(["-o", "json"]).run()
    }

    /// Runs each fix that is a command, as a user would paste it, and requires that no alarm is left.
    fn prove_fixes(&self, namespace: &Namespace, before: &Output) {
        let found = findings(before).unwrap_or_default();
        let mut commands = Vec::new();
        for fix in alarms(&found).filter_map(|alarm| alarm["fix"].as_str()) {
            if ["kubectl ", "helm ", "HELM_DRIVER="].iter().any(|start| fix.starts_with(start))
                && !commands.contains(&fix)
            {
                commands.push(fix);
            }
        }
        assert!(!commands.is_empty(), "no alarm has a command for its fix: {before}");
        for command in &commands {
            let fixed = namespace.try_sh(command);
            assert!(fixed.status == Some(0), "this fix failed:\n{command}\n\n{fixed}");
        }
        let after = self.check(namespace);
        let is_clean = after.status == Some(0) && findings(&after).is_some_and(|left| alarms(&left).next().is_none());
        assert!(is_clean, "these fixes left an alarm:\n{}\n\n{after}", commands.join("\n"));
    }
}
