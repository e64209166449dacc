//! What runs: each kind of outage, what it is put down to, and the look-alike that stays quiet.

use jiff::{SignedDuration, Timestamp};

use super::{Scene, WEB};
use crate::model::{Cause, SourceId, SourceKind};
use crate::view::{Answer, Impact, Question};

const CRASH: &str = "restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}},
    lastState: {terminated: {reason: Error, exitCode: 1, message: no database}}";
const NO_IMAGE: &str = "state: {waiting: {reason: ImagePullBackOff}}";
const CREATING: &str = "state: {waiting: {reason: ContainerCreating}}";
const CONTROLLER: &str = "kube-controller-manager";

fn ago(minutes: i64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_mins(minutes)
}

fn pod(name: &str, status: &str) -> String {
    format!("{{apiVersion: v1, kind: Pod, metadata: {{name: {name}, labels: {{app: web}}}}, status: {{{status}}}}}")
}

fn pod_with(container: &str) -> String {
    pod(
        "web-1",
        &format!(
            "startTime: '{}', containerStatuses: [{{name: app, {container}}}]",
            ago(0)
        ),
    )
}

fn event(about: &str, reason: &str, message: &str) -> String {
    let (kind, name) = about.split_once('/').unwrap();
    let version = if kind == "Pod" { "v1" } else { "apps/v1" };
    format!(
        "{{apiVersion: v1, kind: Event, metadata: {{name: event}}, type: Warning, reason: {reason}, message: '{message}',
        lastTimestamp: '{}', involvedObject: {{apiVersion: {version}, kind: {kind}, name: {name}}}}}",
        ago(0)
    )
}

/// Gives the Deployment the status of a finished rollout with `ready` of its two pods ready.
fn with_ready(scene: Scene, ready: u32) -> Scene {
    let status = format!(
        "status: {{replicas: 2, updatedReplicas: 2, readyReplicas: {ready}, conditions: [
        {{type: Available, status: '{}', lastTransitionTime: '{}'}},
        {{type: Progressing, status: 'True', reason: NewReplicaSetAvailable}}]}}",
        if ready == 2 { "True" } else { "False" },
        ago(0)
    );
    scene.edit(CONTROLLER, "Deployment/web", &status)
}

fn web(ready: u32) -> Scene {
    with_ready(Scene::new().release("web", WEB), ready)
}

fn of_kind(kind: &str, status: &str) -> Scene {
    let manifest = WEB.replace("Deployment", kind);
    let manifest = if kind == "Job" {
        manifest.replace("apps/v1", "batch/v1")
    } else {
        manifest
    };
    let manifest = if ["Job", "DaemonSet"].contains(&kind) {
        manifest.replace("  replicas: 2\n", "")
    } else {
        manifest
    };
    Scene::new()
        .release("web", &manifest)
        .edit(CONTROLLER, &format!("{kind}/web"), &format!("status: {{{status}}}"))
}

/// A scene in which revision 2 changed the image `minutes` ago, and the pods crash now.
fn upgraded(minutes: i64) -> Scene {
    let new = WEB.replace("web:1.0", "web:2.0");
    let scene = Scene::new()
        .revision(
            "web",
            1,
            WEB,
            &format!("info: {{status: superseded, last_deployed: '{}'}}", ago(9000)),
        )
        .revision("web", 2, &new, &format!("info: {{last_deployed: '{}'}}", ago(minutes)))
        .installed("web", &new);
    with_ready(scene, 0).live("kubelet", &pod_with(CRASH))
}

#[test]
fn crash_after_an_upgrade_offers_the_rollback_and_the_log() {
    upgraded(2).finds(&["workload-failing web:1.0 web:2.0 rollback logs pod/web-1 --previous database"]);
}

#[test]
fn last_words_of_a_container_hide_a_secret_that_it_only_refers_to() {
    let manifest = WEB.replace("{name: app,", "{name: app, envFrom: [{secretRef: {name: outside}}],");
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: outside}, data: {WORD: cGx1bS1vcmNoYXJk}}";
    let crash = CRASH.replace("no database", "refused plum-orchard");
    let scene = Scene::new().live("kubectl-create", secret).release("web", &manifest);
    let mut scene = with_ready(scene, 0).live("kubelet", &pod_with(&crash));
    let shown = format!("{:?}", scene.finds(&["workload-failing refused"]).overview());
    assert!(!shown.contains("plum-orchard"), "{shown}");
}

#[test]
fn deleted_workload_is_dated_by_the_stopping_of_its_pods() {
    let stopped = ago(20).round(jiff::Unit::Second).unwrap();
    let time_with = |pod: &str| {
        let event = format!(
            "{{apiVersion: v1, kind: Event, metadata: {{name: event}}, reason: Killing, lastTimestamp: '{stopped}',
            involvedObject: {{apiVersion: v1, kind: Pod, name: {pod}}}}}"
        );
        let record = format!("info: {{last_deployed: '{}'}}", ago(600));
        let mut scene = Scene::new().revision("web", 1, WEB, &record).live("kubelet", &event);
        let overview = scene
            .finds(&["drift-missing Deployment", "drift-missing Service"])
            .overview();
        overview.sources[0].findings.iter().find_map(|finding| finding.time)
    };
    assert_eq!(time_with("web-7d9f8b6c54-x2k4p"), Some(stopped));
    assert_eq!(time_with("api-7d9f8b6c54-x2k4p"), None);
}

#[test]
fn crash_long_after_an_upgrade_is_not_put_down_to_it() {
    let mut scene = upgraded(600);
    scene.finds(&["workload-failing Nothing changed logs"]);
    assert!(
        !scene.overview().sources[0].findings[0]
            .fix
            .as_ref()
            .unwrap()
            .to_string()
            .contains("rollback")
    );
}

#[test]
fn hand_edit_before_the_outage_is_its_cause() {
    let image = "spec: {template: {spec: {containers: [{name: app, image: 'web:typo'}]}}}";
    let mut scene = web(0)
        .edit("kubectl-set", "Deployment/web", image)
        .live("kubelet", &pod_with(NO_IMAGE));
    scene.finds(&["workload-failing ImagePullBackOff kubectl-set", "drift-changed image"]);
    let source = &scene.overview().sources[0];
    assert_eq!(source.findings[1].caused_by, Some(source.findings[0].id));
    assert!(source.headline().unwrap().summary.starts_with("down: ImagePullBackOff"));
}

#[test]
fn one_crashing_pod_among_healthy_ones_and_a_starting_pod_are_quiet() {
    web(1).live("kubelet", &pod_with(CRASH)).finds(&[]);
    web(0).live("kubelet", &pod_with(CREATING)).finds(&[]);
}

#[test]
fn init_container_is_named_in_the_log_command() {
    let status = format!(
        "initContainerStatuses: [{{name: migrate, {CRASH}}}],
        containerStatuses: [{{name: app, state: {{waiting: {{reason: PodInitializing}}}}}}]"
    );
    let mut scene = web(0).live("kubelet", &pod("web-1", &status));
    scene.finds(&["workload-failing init container migrate"]);
    assert!(
        scene.overview().sources[0].findings[0]
            .fix
            .as_ref()
            .unwrap()
            .to_string()
            .contains("-c migrate")
    );
}

#[test]
fn pod_that_never_gets_ready_or_scheduled_is_an_outage() {
    let unready = format!(
        "startTime: '{}', containerStatuses: [{{name: app, state: {{running: {{}}}}}}]",
        ago(30)
    );
    let probe = event("Pod/web-1", "Unhealthy", "Readiness probe failed");
    web(0)
        .live("kubelet", &pod("web-1", &unready))
        .live("kubelet", &probe)
        .finds(&["workload-failing Readiness"]);
    let homeless =
        "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: Insufficient cpu}]";
    web(0)
        .live("kubelet", &pod("web-1", homeless))
        .finds(&["workload-failing Insufficient cpu"]);
}

#[test]
fn every_kind_of_workload_can_be_down() {
    for (kind, status) in [
        ("StatefulSet", "replicas: 2, updatedReplicas: 2"),
        ("DaemonSet", "desiredNumberScheduled: 2, updatedNumberScheduled: 2"),
        ("ReplicaSet", "replicas: 2"),
        ("Job", "active: 1"),
    ] {
        of_kind(kind, status)
            .live("kubelet", &pod_with(NO_IMAGE))
            .finds(&[&format!("workload-failing {kind}/web")]);
        of_kind(kind, status).live("kubelet", &pod_with(CREATING)).finds(&[]);
    }
}

#[test]
fn quota_that_refuses_a_stateful_sets_pods_is_read_from_its_event() {
    let refusal = event("StatefulSet/web", "FailedCreate", "forbidden: exceeded quota: small");
    of_kind("StatefulSet", "observedGeneration: 1").finds(&[]);
    of_kind("StatefulSet", "observedGeneration: 1")
        .live(CONTROLLER, &refusal)
        .finds(&["workload-failing quota small"]);
}

#[test]
fn job_fails_only_once_it_has_given_up() {
    of_kind("Job", "active: 1, failed: 1")
        .live("kubelet", &pod_with(CRASH))
        .finds(&[]);
    of_kind("Job", "conditions: [{type: Complete, status: 'True'}]").finds(&[]);
    of_kind(
        "Job",
        "conditions: [{type: Failed, status: 'True', reason: BackoffLimitExceeded}]",
    )
    .finds(&["workload-failing BackoffLimitExceeded"]);
}

#[test]
fn cron_job_is_judged_by_its_latest_run() {
    let run = |name: &str, outcome: &str| {
        format!(
            "{{apiVersion: batch/v1, kind: Job, metadata: {{name: {name}, ownerReferences: [{{kind: CronJob, name: sweep}}]}},
            status: {{conditions: [{{type: {outcome}, status: 'True'}}]}}}}"
        )
    };
    let mut scene = Scene::new()
        .release(
            "sweep",
            "{apiVersion: batch/v1, kind: CronJob, metadata: {name: sweep}, spec: {schedule: '@daily'}}",
        )
        .edit(
            CONTROLLER,
            "CronJob/sweep",
            &format!("status: {{lastScheduleTime: '{}'}}", ago(5)),
        )
        .live(CONTROLLER, &run("sweep-1", "Failed"));
    scene.finds(&["workload-failing CronJob/sweep sweep-1"]);
    scene.live(CONTROLLER, &run("sweep-2", "Complete")).finds(&[]);
}

#[test]
fn cron_job_that_keeps_no_failed_job_is_judged_by_its_times() {
    let sweep = "{apiVersion: batch/v1, kind: CronJob, metadata: {name: sweep}, spec: {failedJobsHistoryLimit: 0}}";
    let with_status = |rest: &str| {
        let status = format!(
            "status: {{lastScheduleTime: '{}', lastSuccessfulTime: '{}', {rest}}}",
            ago(5),
            ago(65)
        );
        Scene::new()
            .release("sweep", sweep)
            .edit(CONTROLLER, "CronJob/sweep", &status)
    };
    with_status("").finds(&["workload-failing CronJob/sweep failedJobsHistoryLimit"]);
    with_status("active: [{name: sweep-2}]").finds(&[]);
}

#[test]
fn rollback_that_has_claims_deleted_is_not_offered() {
    let database = |replicas| {
        format!(
            "{{apiVersion: apps/v1, kind: StatefulSet, metadata: {{name: db}}, spec: {{replicas: {replicas},
            selector: {{matchLabels: {{app: db}}}}, template: {{metadata: {{labels: {{app: db}}}}}},
            persistentVolumeClaimRetentionPolicy: {{whenScaled: Delete, whenDeleted: Delete}},
            volumeClaimTemplates: [{{metadata: {{name: data}}}}]}}}}"
        )
    };
    for (before, harm) in [
        (database(1), "data-db-1"),
        (super::SETTINGS.to_owned(), "delete StatefulSet db"),
    ] {
        let mut scene = Scene::new()
            .revision("db", 1, &before, "")
            .revision("db", 2, &database(2), "info: {status: failed, description: boom}")
            .installed("db", &database(2));
        let overview = scene.overview();
        let failed = overview.sources[0]
            .alarms()
            .find(|it| it.rule == crate::model::Rule::ReleaseFailed)
            .unwrap();
        let fix = failed.fix.as_ref().unwrap();
        assert!(!fix.has_command() && fix.to_string().contains(harm), "{fix}");
    }
}

#[test]
fn custom_resource_gets_time_unless_it_names_an_error() {
    let unready = |reason: &str, minutes| {
        let condition = format!(
            "{{type: Ready, status: 'False', reason: {reason}, lastTransitionTime: '{}'}}",
            ago(minutes)
        );
        Scene::new()
            .release(
                "db",
                "{apiVersion: example.com/v1, kind: Database, metadata: {name: db}}",
            )
            .edit(
                "operator",
                "Database/db",
                &format!("status: {{conditions: [{condition}]}}"),
            )
    };
    unready("Creating", 1).finds(&[]);
    unready("Creating", 60).finds(&["workload-failing Database/db Creating"]);
    unready("ProvisioningFailed", 1).finds(&["workload-failing Database/db ProvisioningFailed"]);
}

#[test]
fn outage_stands_without_rights_to_pods_and_says_so() {
    let mut scene = web(0).refuse("Pod", Cause::Forbidden).refuse("Event", Cause::Forbidden);
    scene
        .finds(&["workload-failing Deployment/web pods Events could not be read"])
        .has_gaps(&[]);
}

#[test]
fn finding_stays_while_a_crashing_container_is_ready_for_a_moment() {
    let back = |minutes| {
        let since = format!("state: {{running: {{startedAt: '{}'}}}}", ago(minutes));
        pod_with(&format!(
            "ready: true, restartCount: 5, {since}, lastState: {{terminated: {{exitCode: 1}}}}"
        ))
    };
    let both = |pod: String| format!("{pod}\n---\n{}", pod.replace("web-1", "web-2"));
    let mut scene = web(0).live("kubelet", &both(pod_with(CRASH)));
    scene.finds(&["workload-failing"]);
    let mut scene = with_ready(scene.live("kubelet", &both(back(0))), 2);
    scene.finds(&["workload-failing"]);
    let mut scene = scene.live("kubelet", &both(pod_with(CRASH)));
    scene.finds(&["workload-failing"]);
    scene.live("kubelet", &both(back(5))).finds(&[]);
}

#[test]
fn scaling_to_zero_says_so_and_is_dated_from_its_event() {
    let scaling = event(
        "Deployment/web",
        "ScalingReplicaSet",
        "Scaled down replica set web-7d9f from 2 to 0",
    );
    let mut scene = web(2)
        .edit(
            "kubectl-annotate",
            "Service/web",
            "metadata: {annotations: {note: hello}}",
        )
        .edit("helm", "Deployment/web", "spec: {replicas: 0}")
        .live(CONTROLLER, &scaling);
    let source = &scene.overview().sources[0];
    let first = &source.findings[0];
    assert_eq!(
        (&*first.summary, first.impact, first.time.is_some()),
        ("Deployment web scaled to 0", Impact::Stopped, true)
    );
    assert_eq!(source.health.name(), "scaled to 0");
}

#[test]
fn template_that_is_held_back_is_not_rolled_out() {
    let held = |kind: &str, spec: &str| {
        let manifest = WEB
            .replace("Deployment", kind)
            .replace("replicas: 2", &format!("replicas: 2\n  {spec}"));
        let status = "status: {replicas: 2, readyReplicas: 2}";
        Scene::new()
            .release("web", &manifest)
            .edit(CONTROLLER, &format!("{kind}/web"), status)
    };
    held("Deployment", "paused: true").finds(&["not-rolled-out paused resume"]);
    held("StatefulSet", "updateStrategy: {type: OnDelete}").finds(&["not-rolled-out OnDelete"]);
    held("StatefulSet", "updateStrategy: {rollingUpdate: {partition: 2}}").finds(&[]);
}

#[test]
fn surprise_of_the_upgrade_is_the_cause_of_the_outage_that_follows() {
    let scene = Scene::new()
        .revision(
            "web",
            1,
            WEB,
            "{info: {status: superseded}, chart: {metadata: {version: 2.0.0}}}",
        )
        .revision("web", 2, WEB, "")
        .installed("web", WEB);
    let mut scene = with_ready(scene, 0).live("kubelet", &pod_with(CRASH));
    scene.finds(&["workload-failing back 2.0.0 rollback"]);
    let findings = &scene.overview().sources[0].findings;
    assert_eq!(
        (findings[0].rule.name(), findings[1].caused_by),
        ("upgrade-surprise", Some(findings[0].id))
    );
}

#[test]
fn degraded_application_is_failing_though_no_object_says_so() {
    let application = |health: &str| {
        let manifest = format!(
            "{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: web}},
            spec: {{destination: {{name: in-cluster, namespace: shop}}}},
            status: {{sync: {{status: Synced}}, health: {{status: {health}}}}}}}"
        );
        Scene::new().live("argocd-server", &manifest)
    };
    application("Degraded").finds(&["workload-failing Degraded"]);
    application("Progressing").finds(&[]);
}

#[test]
fn edit_that_an_upgrade_undid_is_on_the_timeline() {
    let set = format!(
        "{{apiVersion: apps/v1, kind: ReplicaSet, metadata: {{name: web-7d9f, creationTimestamp: '{}',
        ownerReferences: [{{kind: Deployment, name: web, controller: true}}]}},
        spec: {{template: {{spec: {{containers: [{{name: app, image: 'web:hotfix'}}]}}}}}}}}",
        ago(100)
    );
    let source = SourceId::new(SourceKind::Helm, "shop", "web");
    let answer = upgraded(2).live(CONTROLLER, &set).ask(Question::Timeline {
        source: Some(source),
        since: None,
    });
    let Answer::Timeline(timeline) = &*answer else {
        panic!("no timeline")
    };
    let summaries: Vec<_> = timeline.entries.iter().map(|entry| &*entry.summary).collect();
    assert!(
        summaries.contains(&"Deployment web: image 1.0 -> hotfix by hand, undone by rev 2"),
        "{summaries:?}"
    );
}
