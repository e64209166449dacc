//! Sets a scene in the namespace `shop`, and runs the engine over it on the test's own thread.

use std::sync::{Arc, mpsc};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use jiff::Timestamp;
use serde_json::json;

use super::feed::{ScriptedCluster, ScriptedFeed};
use crate::feed::Need;
use crate::model::{Cause, Manager, Object, ObjectKey, SourceFile, Value};
use crate::session::Update;
use crate::session::engine::{Engine, Input};
use crate::sources::files::Argument;
use crate::sources::manifest;
use crate::state::Options;
use crate::view::{Answer, Finding, Overview, Question};
use crate::yaml;

const NAMESPACE: &str = "shop";

#[derive(Default)]
pub struct Scene {
    pub options: Options,
    cluster: ScriptedCluster,
    writes: u32,
    running: Option<Running>,
    /// The kind whose lists the feed has yet to answer.
    pub held_back: Option<&'static str>,
    /// All that the engine has asked the feed for.
    pub needs: Vec<Need>,
}

struct Running {
    engine: Engine,
    needs: mpsc::Receiver<Need>,
    unanswered: Vec<Need>,
    updates: mpsc::Receiver<Update>,
    overview: Option<Arc<Overview>>,
    answer: Option<Arc<Answer>>,
}

impl Scene {
    pub fn new() -> Scene {
        Scene::default()
    }

    /// Adds a release whose only revision is deployed, with its objects.
    pub fn release(self, name: &str, manifest: &str) -> Scene {
        self.revision(name, 1, manifest, "").installed(name, manifest)
    }

    /// Adds the objects of a manifest, with Helm's marks and no record.
    pub fn installed(self, release: &str, manifest: &str) -> Scene {
        let marks = json!({"labels": {"app.kubernetes.io/managed-by": "Helm"},
            "annotations": {"meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": NAMESPACE}});
        self.written("helm", manifest, |_| json!({"metadata": marks}))
    }

    /// Adds a record without its objects. It is deployed and of chart 1.0.0, unless the YAML in `overrides` says
    /// otherwise.
    pub fn revision(self, name: &str, number: u32, manifest: &str, overrides: &str) -> Scene {
        let mut record = value(&json!({
            "name": name, "namespace": NAMESPACE, "version": number, "manifest": manifest,
            "info": {"status": "deployed", "last_deployed": Timestamp::now()},
            "chart": {"metadata": {"name": name, "version": "1.0.0"}}
        }));
        merge(&mut record, &yaml::parse(overrides).unwrap());
        let holder = json!({"apiVersion": "v1", "kind": "Secret",
            "metadata": {"name": format!("sh.helm.release.v1.{name}.v{number}"), "labels": {
                "owner": "helm", "name": name, "version": number.to_string(), "status": record.at("info.status").text()}},
            "data": {"release": BASE64_STANDARD.encode(BASE64_STANDARD.encode(record.to_json()))}});
        self.live("helm", &holder.to_string())
    }

    /// Adds objects that `manager` created.
    pub fn live(self, manager: &str, manifests: &str) -> Scene {
        self.written(manager, manifests, |_| json!({}))
    }

    /// Adds objects that `manager` applied client-side, so that each carries its manifest.
    pub fn applied(self, manager: &str, manifests: &str) -> Scene {
        self.written(
            manager,
            manifests,
            |body| json!({"metadata": {"annotations": {crate::model::LAST_APPLIED: body.to_json()}}}),
        )
    }

    /// Merges YAML into the object called `Kind/name`. A list is replaced whole, and a null removes.
    pub fn edit(mut self, manager: &str, object: &str, patch: &str) -> Scene {
        let (old, patch) = (self.object(object), yaml::parse(patch).unwrap());
        let mut body = old.body.clone();
        merge(&mut body, &patch);
        let lose = |earlier: &Manager| {
            let mut fields = serde_json::from_str(earlier.fields.as_ref().unwrap().get()).unwrap();
            merge(&mut fields, &field_set(&patch, &Value::Null));
            Manager {
                fields: Some(serde_json::value::to_raw_value(&fields).unwrap()),
                ..earlier.clone()
            }
        };
        let managers = old.managers.iter().map(lose).chain([writer(manager, &patch)]).collect();
        self.store(&old.api_version, &old.key.kind, body, managers);
        self
    }

    pub fn delete(mut self, object: &str) -> Scene {
        let key = self.object(object).key.clone();
        self.write(key, None);
        self
    }

    pub fn refuse(mut self, kind: &'static str, cause: Cause) -> Scene {
        self.cluster.refused.push((kind, cause));
        self
    }

    /// Checks these manifests, as `-f` does.
    pub fn files(mut self, text: &str) -> Scene {
        let files = vec![Arc::new(SourceFile::new("web.yaml".into(), text.into()))];
        let (templates, unreadable) = Default::default();
        let argument = Argument {
            name: "web.yaml".into(),
            is_folder: false,
            files,
            templates,
            unreadable,
        };
        self.options.files = Some(Arc::new(vec![argument]));
        self.options.identity.default_namespace = NAMESPACE.into();
        self
    }

    /// Runs until nothing more can be done. From the first call on, changes reach the engine as a watch's events.
    pub fn overview(&mut self) -> Arc<Overview> {
        self.run().overview.clone().unwrap()
    }

    /// Asks a question, and returns the settled answer.
    pub fn ask(&mut self, question: Question) -> Arc<Answer> {
        self.run().engine.take(Input::Ask(question));
        self.run().answer.take().unwrap()
    }

    /// Requires exactly these alarms, in any order. Each is a rule, and then words that the finding has to hold.
    #[track_caller]
    pub fn finds(&mut self, expected: &[&str]) -> &mut Scene {
        let overview = self.overview();
        assert!(overview.settled);
        let mut alarms: Vec<_> = overview
            .sources
            .iter()
            .flat_map(|source| source.alarms())
            .map(words)
            .collect();
        let all = alarms.join("\n");
        for expected in expected {
            let position = alarms
                .iter()
                .position(|alarm| expected.split(' ').all(|word| alarm.contains(word)));
            alarms.remove(position.unwrap_or_else(|| panic!("missed: {expected}\nfound:\n{all}")));
        }
        assert!(alarms.is_empty(), "false alarms:\n{}", alarms.join("\n"));
        self
    }

    /// Requires exactly one gap for each of these, which has to hold its words.
    #[track_caller]
    pub fn has_gaps(&mut self, expected: &[&str]) -> &mut Scene {
        let gaps: Vec<_> = self
            .overview()
            .gaps
            .iter()
            .map(|gap| format!("{}: {}", gap.what, gap.reason))
            .collect();
        let holds = |(gap, expected): (&String, &&str)| expected.split(' ').all(|word| gap.contains(word));
        assert!(
            gaps.len() == expected.len() && gaps.iter().zip(expected).all(holds),
            "gaps: {gaps:#?}"
        );
        self
    }

    fn run(&mut self) -> &mut Running {
        let running = self.running.get_or_insert_with(|| {
            let ((ask, needs), (deliver, updates)) = (mpsc::channel(), mpsc::channel());
            let deliver = Box::new(move |update| deliver.send(update).unwrap());
            let engine = Engine::new(Some(Box::new(ScriptedFeed(ask))), self.options.clone(), deliver);
            Running {
                engine,
                needs,
                unanswered: Vec::new(),
                updates,
                overview: None,
                answer: None,
            }
        });
        let is_held = |need: &Need| matches!(need, Need::List(query) if self.held_back == Some(&query.resource.kind));
        loop {
            let has_more_to_do = running.engine.step();
            running
                .unanswered
                .extend(running.needs.try_iter().inspect(|need| self.needs.push(need.clone())));
            let needs: Vec<_> = running.unanswered.extract_if(.., |need| !is_held(need)).collect();
            if needs.is_empty() && !has_more_to_do {
                break;
            }
            for need in needs {
                running.engine.take(Input::Event(self.cluster.answer(need)));
            }
        }
        for update in running.updates.try_iter() {
            match update {
                Update::Overview(overview) => running.overview = Some(overview),
                Update::Answer { answer, settled, .. } => running.answer = settled.then_some(answer),
            }
        }
        running
    }

    fn object(&self, name: &str) -> Arc<Object> {
        let mut objects = self.cluster.objects.values();
        objects
            .find(|it| format!("{}/{}", it.key.kind, it.key.name) == name)
            .expect("no such object")
            .clone()
    }

    fn written(mut self, manager: &str, manifests: &str, extra: impl Fn(&Value) -> serde_json::Value) -> Scene {
        for declared in manifest::read(manifests).objects {
            let mut body = declared.body.clone();
            merge(&mut body, &value(&extra(&declared.body)));
            let managers = [writer(manager, &body)].into();
            let namespace = declared.likely_key(NAMESPACE).namespace;
            merge(
                &mut body,
                &value(&json!({"metadata": {"namespace": namespace}, "apiVersion": null, "kind": null})),
            );
            self.store(declared.api_version(), declared.kind(), body, managers);
        }
        self
    }

    fn store(&mut self, api_version: &str, kind: &str, mut body: Value, managers: Box<[Manager]>) {
        self.writes += 1;
        merge(
            &mut body,
            &value(&json!({"metadata": {"resourceVersion": self.writes.to_string()}})),
        );
        let object = Object::new(api_version, kind, body, managers);
        self.write(object.key.clone(), Some(object));
    }

    fn write(&mut self, key: ObjectKey, object: Option<Object>) {
        for event in self.cluster.write(key, object) {
            self.running.as_mut().unwrap().engine.take(Input::Event(event));
        }
    }
}

fn words(finding: &Finding) -> String {
    let object = finding
        .object
        .as_ref()
        .map(|object| format!("{}/{}", object.kind, object.name));
    let parts = [
        object,
        finding.path.as_ref().map(ToString::to_string),
        finding.fix.as_ref().map(ToString::to_string),
    ];
    let notes = finding.notes.iter().map(|(_, note)| note.to_string());
    let parts: Vec<_> = parts.into_iter().flatten().chain(notes).collect();
    format!("{} {} {}", finding.rule.name(), finding.message, parts.join(" "))
}

fn value(json: &serde_json::Value) -> Value {
    serde_json::from_value(json.clone()).unwrap()
}

/// Applies a JSON merge patch, except that a null at the top changes nothing.
fn merge(target: &mut Value, patch: &Value) {
    for (key, new) in patch.entries() {
        let map = target.as_map_mut().unwrap();
        match (map.get_mut(key), new) {
            (_, Value::Null) => drop(map.remove(key)),
            (Some(old @ Value::Map(_)), Value::Map(_)) => merge(old, new),
            _ => map.insert(key, new.clone()),
        }
    }
}

fn writer(name: &str, written: &Value) -> Manager {
    let fields = field_set(written, &value(&json!({})));
    let entry = json!({"manager": name, "operation": "Update", "time": Timestamp::now(), "fieldsV1": fields});
    serde_json::from_str(&entry.to_string()).unwrap()
}

/// The written fields as managedFields spells them, with `leaf` for each. Every list counts as one field.
fn field_set(written: &Value, leaf: &Value) -> Value {
    if written.entries().next().is_none() {
        return leaf.clone();
    }
    // Whoever removes a field does not come to own it.
    let owned = written
        .entries()
        .filter(|(_, field)| !field.is_null() || leaf.is_null());
    owned
        .map(|(name, field)| (crate::model::Str::from(format!("f:{name}")), field_set(field, leaf)))
        .collect()
}
