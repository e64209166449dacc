//! What the live feed makes of a healthy server's answers, old and new.

use std::sync::Arc;

use kubedrift::feed::live::Mode;
use kubedrift::feed::{Address, Detail, Event, Link, Need, Query, RecordQuery, RecordSet};
use kubedrift::model::{Lookup, Schema, Schemas, Shape, Value};
use kubedrift::sources::helm::record::{Depth, RecordKey, Storage};

use crate::feed_reader::{Reader, config_maps, reason_of};
use crate::harness::{Cluster, Pair, Trial, eventually};
use crate::{tests, tests_on_every_pair};

pub fn tests() -> Vec<Trial> {
    let on_every_pair = tests_on_every_pair![
        discovery_names_kinds_and_no_subresources,
        built_in_schemas_say_how_to_compare,
        custom_schemas_are_closed_only_where_pruned,
        watches_follow_both_details,
        kind_added_and_removed_while_running,
    ];
    let on_one = tests![
        records_arrive_decoded_and_a_corrupt_one_hides_none,
        get_tells_absent_from_forbidden,
        more_watches_than_a_connection_has_streams,
        list_that_may_not_be_watched_is_read_again_at_a_refresh,
    ];
    on_every_pair.into_iter().chain(on_one).collect()
}

fn discovery_names_kinds_and_no_subresources(pair: Pair) {
    let discovery = Reader::open(Cluster::shared_for(pair).kubeconfig(), Mode::Once).discover();
    assert_eq!(
        discovery.server_version.trim_start_matches('v').split('-').next(),
        Some(pair.kubernetes)
    );
    let deployments = discovery.preferred("apps", "Deployment").expect("Deployments");
    assert_eq!(
        (&*deployments.plural, deployments.namespaced, deployments.watchable),
        ("deployments", true, true)
    );
    assert!(!discovery.exact("v1", "Namespace").expect("Namespaces").namespaced);
    assert!(
        !discovery
            .preferred("authentication.k8s.io", "TokenReview")
            .expect("TokenReviews")
            .watchable
    );
    assert!(discovery.resources().iter().all(|resource| resource.kind != "Scale"));
}

fn built_in_schemas_say_how_to_compare(pair: Pair) {
    let mut reader = Reader::open(Cluster::shared_for(pair).kubeconfig(), Mode::Once);
    let apps = reader.schemas_of("apps/v1").present().expect("schemas");
    let containers = at(&apps, "Deployment", "spec.template.spec.containers");
    assert_eq!(keys(containers), ["name"]);
    let container = containers.items();
    assert_eq!(keys(container.field("ports")), ["containerPort", "protocol"]);
    assert!(keys(container.field("args")).is_empty());
    assert_eq!(
        container.field("resources").field("limits").field("cpu").shape(),
        &Shape::Quantity
    );
    assert_eq!(
        container.field("livenessProbe").field("httpGet").field("port").shape(),
        &Shape::Scalar
    );
    assert!(container.lacks("imag") && !container.lacks("image"));
    assert_eq!(
        (
            container.field("name").default_value(),
            container.field("resources").default_value()
        ),
        (None, None)
    );
    if pair != Pair::OLD {
        assert_eq!(
            container.field("ports").items().field("protocol").default_value(),
            Some(&Value::from("TCP"))
        );
    }
    assert!(matches!(
        at(&apps, "Deployment", "metadata.finalizers").shape(),
        Shape::List { set: true, .. }
    ));
    assert!(!at(&apps, "Deployment", "metadata.labels").lacks("anything"));
    assert_eq!(
        at(&apps, "Deployment", "metadata.managedFields")
            .items()
            .field("fieldsV1")
            .shape(),
        &Shape::Any
    );
    assert_eq!(at(&apps, "ControllerRevision", "data").shape(), &Shape::Any);

    let core = reader.schemas_of("v1").present().expect("schemas");
    assert_eq!(at(&core, "Secret", "data.key").shape(), &Shape::Bytes);
    let extensions = reader.schemas_of("apiextensions.k8s.io/v1").present().expect("schemas");
    let versions = at(&extensions, "CustomResourceDefinition", "spec.versions");
    let nested = versions
        .items()
        .field("schema")
        .field("openAPIV3Schema")
        .field("properties")
        .field("spec");
    assert!(nested.lacks("typo") && !nested.lacks("properties"));
    for union in ["items", "additionalProperties", "default"] {
        assert_eq!(nested.field(union).shape(), &Shape::Any, "{union}");
    }
    assert!(matches!(reader.schemas_of("absent.example.com/v1"), Lookup::Absent));
}

fn custom_schemas_are_closed_only_where_pruned(pair: Pair) {
    // Old servers publish this definition in a form that breaks every helm and kubectl after it.
    let cluster = Cluster::private_for(pair, &[]);
    cluster.namespace("schemas").sh(r"crd open.feed.example.com/v1 Bag bags
serve gears.closed.feed.example.com <<'YAML'
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gears.closed.feed.example.com}
spec:
  group: closed.feed.example.com
  scope: Namespaced
  names: {kind: Gear, plural: gears}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                paused: {type: boolean, default: false}
                serial: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                size:
                  x-kubernetes-int-or-string: true
                  pattern: ^(\+|-)?[0-9]+(([KMGTPE]i)|[numkMGTPE])?$
                values: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string}}}
                steps:
                  type: array
                  x-kubernetes-preserve-unknown-fields: true
                  items: {type: object, properties: {a: {type: string}}}
                template: {type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: string}}}
                teeth:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [id]
                  items: {type: object, required: [id], properties: {id: {type: string}}}
YAML");
    let published = |api_version| {
        let mut found = None;
        eventually("the schema is published", || {
            found = Reader::open(cluster.kubeconfig(), Mode::Once)
                .schemas_of(api_version)
                .present();
            found.is_some()
        });
        found.expect("schemas")
    };
    let (closed, open) = (
        published("closed.feed.example.com/v1"),
        published("open.feed.example.com/v1"),
    );
    let spec = at(&closed, "Gear", "spec");
    assert!(spec.lacks("pased") && at(&closed, "Gear", "metadata").lacks("lables"));
    assert_eq!(spec.field("size").shape(), &Shape::Quantity);
    assert_eq!(keys(spec.field("teeth")), ["id"]);
    assert!(!spec.field("values").lacks("b") && !spec.field("steps").items().lacks("b"));
    assert!(
        ["apiVersion", "kind", "metadata"]
            .iter()
            .all(|field| !spec.field("template").lacks(field))
    );
    if pair != Pair::OLD {
        assert_eq!(spec.field("paused").default_value(), Some(&Value::Bool(false)));
        assert!(spec.field("serial").is_immutable() && !spec.field("size").is_immutable());
    }
    assert!(!open.of("Bag").lacks("spec") && at(&open, "Bag", "metadata").lacks("lables"));
    if pair == Pair::OLD {
        // A v1beta1 definition validates by its schema, and by default prunes nothing.
        cluster.sh(
            "serve cogs.legacy.feed.example.com <<<'---
{apiVersion: apiextensions.k8s.io/v1beta1, kind: CustomResourceDefinition,
 metadata: {name: cogs.legacy.feed.example.com},
 spec: {group: legacy.feed.example.com, version: v1, scope: Namespaced, names: {kind: Cog, plural: cogs},
   validation: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {a: {type: string}}}}}}}}'",
        );
        assert!(!at(&published("legacy.feed.example.com/v1"), "Cog", "spec").lacks("b"));
    }
}

fn watches_follow_both_details(pair: Pair) {
    let cluster = Cluster::shared_for(pair);
    let namespace = cluster.namespace("follow");
    let whole = config_maps(namespace.name());
    let selector = format!("test={}", namespace.name()).into();
    let labelled = Query {
        selector,
        detail: Detail::Metadata,
        ..config_maps("")
    };
    let mut reader = Reader::open(cluster.kubeconfig(), Mode::Watch);
    reader.list(&whole);
    reader.list(&labelled);
    namespace.sh("k create configmap a; k create configmap b; k label configmap a b test=$NS");
    reader.converges_on(&labelled, &["a", "b"]);
    namespace.sh("k label configmap a test-; k delete configmap b");
    reader.converges_on(&labelled, &[]);
    reader.converges_on(&whole, &["a"]);
}

fn kind_added_and_removed_while_running(pair: Pair) {
    const VERSION: &str = "passing.feed.example.com/v1";
    let cluster = Cluster::shared_for(pair);
    let namespace = cluster.namespace("passing");
    let mut reader = Reader::open(cluster.kubeconfig(), Mode::Watch);
    let definitions = reader
        .discover()
        .preferred("apiextensions.k8s.io", "CustomResourceDefinition")
        .cloned();
    reader.list(&Query {
        resource: definitions.expect("CRDs"),
        detail: Detail::Metadata,
        ..config_maps("")
    });
    assert!(matches!(reader.schemas_of(VERSION), Lookup::Absent));
    let comets = |reader: &Reader| reader.discovery.as_ref()?.exact(VERSION, "Comet").cloned();
    let add = format!(
        "crd {VERSION} Comet comets; k create --validate=false -f - <<<'{{\"apiVersion\": \"{VERSION}\", \
         \"kind\": \"Comet\", \"metadata\": {{\"name\": \"halley\"}}}}'"
    );

    namespace.sh(&add);
    reader.until("the kind is discovered", |reader| comets(reader).is_some());
    reader.until("its schema arrives", |reader| {
        matches!(reader.schemas[VERSION], Lookup::Present(_))
    });
    let query = Query {
        resource: comets(&reader).expect("Comets"),
        ..config_maps(namespace.name())
    };
    reader.list(&query);
    reader.converges_on(&query, &["halley"]);

    namespace.sh("kubectl delete crd comets.passing.feed.example.com");
    reader.until("the kind is gone", |reader| {
        comets(reader).is_none() && matches!(reader.lists[&query], Lookup::Absent)
    });
    namespace.sh(&add);
    reader.converges_on(&query, &["halley"]);
}

fn records_arrive_decoded_and_a_corrupt_one_hides_none() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("records");
    namespace.sh(
        "for version in 1.0.0 2.0.0; do release web $version <<<'{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}'; done
         k create secret generic sh.helm.release.v1.bad.v1; k label secret sh.helm.release.v1.bad.v1 owner=helm",
    );
    let mut reader = Reader::open(cluster.kubeconfig(), Mode::Once);
    let (storage, namespace) = (Storage::Secret, namespace.name());
    reader.feed.ask(Need::Records(RecordQuery {
        storage,
        namespace: namespace.into(),
        set: RecordSet::Current,
    }));
    reader.until("all are sent", |reader| {
        matches!(reader.others.last(), Some(Event::RecordsDone(_)))
    });
    for name in ["sh.helm.release.v1.web.v1", "sh.helm.release.v1.web.v9"] {
        let key = RecordKey {
            storage,
            namespace: namespace.into(),
            name: name.into(),
        };
        reader.feed.ask(Need::Record {
            key,
            seen: "".into(),
            depth: Depth::Summary,
        });
    }
    reader.until("both are answered", |reader| reader.others.len() == 5);

    let describe = |event: &Event| {
        let Event::Record { key, record, .. } = event else {
            return None;
        };
        let found = match record {
            Lookup::Present(record) => format!("{} {:?}", record.chart.version, record.depth()),
            Lookup::Unavailable(why) => format!("{:?}", why.cause),
            other => format!("{other:?}"),
        };
        Some(format!(
            "{} {found}",
            key.name.trim_start_matches("sh.helm.release.v1.")
        ))
    };
    let mut found: Vec<_> = reader.others.iter().filter_map(describe).collect();
    found.sort();
    assert_eq!(
        found,
        [
            "bad.v1 Unreadable",
            "web.v1 1.0.0 Summary",
            "web.v2 2.0.0 Manifest",
            "web.v9 Absent"
        ]
    );
}

fn get_tells_absent_from_forbidden() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("get");
    namespace.sh("k create configmap here");
    let user = cluster
        .user()
        .with_role_in("system:aggregate-to-view", namespace.name());
    let mut reader = Reader::open(user.kubeconfig(), Mode::Once);
    let mut get = |namespace: &str, name: &str| {
        let address = Address {
            resource: config_maps("").resource,
            namespace: namespace.into(),
            name: name.into(),
        };
        reader.feed.ask(Need::Get {
            address,
            seen: "".into(),
        });
        reader.until("it is answered", |reader| !reader.others.is_empty());
        let Some(Event::Got { object, .. }) = reader.others.pop() else {
            panic!("another event came")
        };
        object
    };
    assert_eq!(
        get(namespace.name(), "here").present().expect("the object").key.name,
        "here"
    );
    for name in ["gone", "here/status", "here?x", ""] {
        assert!(matches!(get(namespace.name(), name), Lookup::Absent), "{name}");
    }
    assert_eq!(
        reason_of(&get("default", "here")),
        format!("forbidden for user \"{}\"", user.name())
    );
}

fn more_watches_than_a_connection_has_streams() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("streams");
    let all = config_maps(namespace.name());
    let queries: Vec<_> = (0..300)
        .map(|n| Query {
            selector: format!("!l{n}").into(),
            ..all.clone()
        })
        .collect();
    let mut reader = Reader::open(cluster.kubeconfig(), Mode::Watch);
    for query in &queries {
        reader.feed.ask(Need::List(query.clone()));
    }
    reader.until("all are listed", |reader| reader.lists.len() == queries.len());
    namespace.sh("k create configmap late");
    reader.until("all have seen it", |reader| {
        queries.iter().all(|query| reader.holds(query, &["late"]))
    });
}

fn list_that_may_not_be_watched_is_read_again_at_a_refresh() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("unwatched");
    namespace.sh("kubectl create clusterrole $NS --verb get,list --resource configmaps");
    let user = cluster.user().with_role_in(namespace.name(), namespace.name());
    let query = config_maps(namespace.name());
    let mut reader = Reader::open(user.kubeconfig(), Mode::Watch);
    reader.list(&query);
    reader.until(
        "it says so",
        |reader| matches!(&reader.link, Link::Unwatched { reason, .. } if reason.contains("forbidden")),
    );
    namespace.sh("k create configmap late");
    reader.feed.refresh();
    reader.until("the change is seen", |reader| reader.holds(&query, &["late"]));
    namespace.sh(r#"kubectl patch clusterrole $NS --type json -p '[{"op": "add", "path": "/rules/0/verbs/-", "value": "watch"}]'"#);
    reader.feed.refresh();
    reader.converges_on(&query, &["late"]);
}

fn at<'a>(schemas: &'a Arc<Schemas>, kind: &str, path: &str) -> Schema<'a> {
    path.split('.').fold(schemas.of(kind), Schema::field)
}

#[track_caller]
fn keys(list: Schema<'_>) -> Vec<&str> {
    let Shape::List { keys, .. } = list.shape() else {
        panic!("{:?} is no list", list.shape())
    };
    keys.iter().map(AsRef::as_ref).collect()
}
