//! How the live feed rides out each fault of a server or a link.

use std::fs;
use std::time::{Duration, Instant};

use kubedrift::feed::live::Mode;
use kubedrift::feed::{Event, Need, Query, RecordQuery, RecordSet};
use kubedrift::model::{Lookup, Resource};
use kubedrift::sources::helm::record::Storage;
use serde_json::{Value, json};

use crate::feed_reader::{Reader, config_maps, reason_of};
use crate::harness::{Cluster, Namespace, Trial, User, eventually};
use crate::proxy::{Action, Proxy};
use crate::tests;

pub fn tests() -> Vec<Trial> {
    tests![
        silent_http1_link_goes_stale_and_converges,
        expired_watch_version_lists_again,
        expired_continue_token_starts_the_list_again,
        throttled_request_waits_as_told,
        steady_503_is_unavailable_after_a_few_tries,
        steady_503_is_outlasted_while_watching,
        watch_that_keeps_failing_is_stale,
        watch_that_is_never_answered_is_stale,
        list_cut_short_is_never_taken_for_whole,
        records_cut_short_are_each_sent_once,
        hanging_requests_share_one_time_out,
        broken_group_does_not_stall_old_discovery,
        far_server_is_asked_to_compress_unless_the_kubeconfig_forbids_it,
        rejected_token_is_read_again_from_its_file,
        rejected_token_is_renewed_by_one_run_of_the_plugin,
        expired_token_is_renewed_before_it_is_sent,
    ]
}

/// A namespace with the ConfigMaps `a`, `b` and `c`, and a user who reaches it through a proxy.
struct Scene<'a> {
    namespace: Namespace<'a>,
    user: User<'a>,
    proxy: Proxy,
    query: Query,
}

fn scene(play: impl FnOnce(&Scene)) {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("faults");
    namespace.sh(
        r#"printf '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "%s"}}' a b c |
        k create --validate=false -f -"#,
    );
    let user = cluster.user().with_role_in("cluster-admin", namespace.name());
    play(&Scene {
        query: config_maps(namespace.name()),
        namespace,
        user,
        proxy: Proxy::to(&cluster),
    });
}

impl Scene<'_> {
    fn reader(&self, mode: Mode) -> Reader {
        Reader::open(self.user.kubeconfig_through(self.proxy.port()), mode)
    }

    fn reader_as(&self, user: Value) -> Reader {
        self.reader_with(|config| config["users"][0]["user"] = user)
    }

    fn reader_with(&self, change: impl FnOnce(&mut Value)) -> Reader {
        let path = self.user.kubeconfig_through(self.proxy.port());
        let mut config: Value = serde_json::from_slice(&fs::read(&path).expect("a kubeconfig")).expect("JSON");
        change(&mut config);
        fs::write(&path, config.to_string()).expect("a writable kubeconfig");
        Reader::open(path, Mode::Once)
    }

    /// One of many different queries.
    fn numbered(&self, number: usize) -> Query {
        Query {
            selector: format!("label-{number}").into(),
            ..self.query.clone()
        }
    }

    #[track_caller]
    fn is_listed_whole(&self, reader: &mut Reader) {
        let listed = reader.list(&self.query);
        assert!(reader.holds(&self.query, &["a", "b", "c"]), "{listed:?}");
    }

    /// The server takes the token `old` until the proxy is given another rule.
    fn accept_old_token(&self) {
        self.proxy.rule(|_| Action::Rewrite("Bearer old", "Bearer admin-token"));
    }

    /// A plugin that counts its runs in the file `runs`, and prints the file `credential`.
    fn plugin(&self) -> Value {
        let script = format!(
            "cd '{}'; echo >>runs; cat credential",
            self.namespace.folder().display()
        );
        json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "sh", "args": ["-c", script]}})
    }

    fn write(&self, file: &str, text: &str) {
        fs::write(self.namespace.folder().join(file), text).expect("a writable folder");
    }

    fn plugin_runs(&self) -> usize {
        fs::read(self.namespace.folder().join("runs"))
            .expect("the plugin's count")
            .len()
    }
}

fn silent_http1_link_goes_stale_and_converges() {
    scene(|scene| {
        let mut reader = scene.reader(Mode::Watch);
        scene.is_listed_whole(&mut reader);
        scene.namespace.sh("k delete configmap c");
        reader.converges_on(&scene.query, &["a", "b"]);
        scene.proxy.set_silent(true);
        let silenced = Instant::now();
        scene.namespace.sh("k delete configmap b");
        assert_eq!(reader.goes_stale(), "the server does not answer");
        assert!(silenced.elapsed() < Duration::from_secs(15));
        assert!(reader.holds(&scene.query, &["a", "b"]));
        scene.proxy.set_silent(false);
        reader.converges_on(&scene.query, &["a"]);
    });
}

fn expired_watch_version_lists_again() {
    scene(|scene| {
        // A kind that is younger than the server has no history back to version 1. Of two values, the first counts.
        scene.namespace.sh("crd gone.feed.example.com/v1 Relic relics");
        scene
            .proxy
            .on("watch=true", 1, || Action::Rewrite("?", "?resourceVersion=1&"));
        let relics = Resource {
            group: "gone.feed.example.com".into(),
            ..Resource::core("Relic", "relics")
        };
        let query = Query {
            resource: relics.into(),
            ..scene.query.clone()
        };
        let mut reader = scene.reader(Mode::Watch);
        reader.list(&query);
        eventually("it lists and watches again", || scene.proxy.count("watch=true") == 2);
        assert_eq!(scene.proxy.count("limit="), 2);
        scene.namespace.sh(
            r#"k create --validate=false -f - <<<'{"apiVersion": "gone.feed.example.com/v1", "kind": "Relic",
                "metadata": {"name": "urn"}}'"#,
        );
        reader.converges_on(&query, &["urn"]);
    });
}

fn expired_continue_token_starts_the_list_again() {
    scene(|scene| {
        let mut will_expire = true;
        scene.proxy.rule(move |head| {
            let expires = head.contains("continue=") && std::mem::take(&mut will_expire);
            if expires {
                Action::Refuse(410)
            } else {
                Action::Rewrite("limit=500", "limit=1")
            }
        });
        scene.is_listed_whole(&mut scene.reader(Mode::Once));
        assert_eq!((scene.proxy.count("limit="), scene.proxy.count("continue=")), (5, 3));
    });
}

fn throttled_request_waits_as_told() {
    scene(|scene| {
        scene.proxy.on("configmaps", 1, || Action::Refuse(429));
        scene.is_listed_whole(&mut scene.reader(Mode::Once));
        let [first, second] = scene.proxy.times_of("configmaps")[..] else {
            panic!("it did not ask twice")
        };
        assert!(second - first >= Duration::from_secs(1));
    });
}

fn steady_503_is_unavailable_after_a_few_tries() {
    scene(|scene| {
        scene.proxy.on("configmaps", usize::MAX, || Action::Refuse(503));
        let listed = scene.reader(Mode::Once).list(&scene.query);
        assert_eq!(reason_of(&listed), "the server answered 503 Service Unavailable");
        assert_eq!(scene.proxy.count("configmaps"), 5);
    });
}

fn steady_503_is_outlasted_while_watching() {
    scene(|scene| {
        scene.proxy.on("configmaps", 6, || Action::Refuse(503));
        let mut reader = scene.reader(Mode::Watch);
        assert!(reason_of(&reader.list(&scene.query)).contains("503"));
        reader.converges_on(&scene.query, &["a", "b", "c"]);
    });
}

fn watch_that_keeps_failing_is_stale() {
    scene(|scene| {
        scene.proxy.on("watch=true", usize::MAX, || Action::Refuse(503));
        let mut reader = scene.reader(Mode::Watch);
        scene.is_listed_whole(&mut reader);
        assert_eq!(
            reader.goes_stale(),
            "cannot follow configmaps: the server answered 503 Service Unavailable"
        );
        scene.namespace.sh("k delete configmap c");
        scene.proxy.rule(|_| Action::Pass);
        reader.converges_on(&scene.query, &["a", "b"]);
    });
}

fn watch_that_is_never_answered_is_stale() {
    scene(|scene| {
        scene.proxy.on("watch=true", usize::MAX, || Action::Hang);
        let kubeconfig = scene.user.kubeconfig_through(scene.proxy.port());
        let mut reader = Reader::with_timeout(kubeconfig, Mode::Watch, Duration::from_secs(3));
        scene.is_listed_whole(&mut reader);
        assert_eq!(reader.goes_stale(), "cannot follow configmaps: no answer for 2s");
    });
}

fn list_cut_short_is_never_taken_for_whole() {
    scene(|scene| {
        scene.proxy.on("configmaps", 2, || Action::Cut(700));
        scene.is_listed_whole(&mut scene.reader(Mode::Once));
        scene.proxy.on("configmaps", usize::MAX, || Action::Cut(700));
        assert!(reason_of(&scene.reader(Mode::Once).list(&scene.query)).contains("cut short"));
    });
}

fn records_cut_short_are_each_sent_once() {
    scene(|scene| {
        scene.namespace.sh(
            "for name in x y z; do k create secret generic $name --from-literal release=$(printf %03000d 0); done
             k label secret x y z owner=helm",
        );
        scene.proxy.on("secrets", 1, || Action::Cut(7000));
        let mut reader = scene.reader(Mode::Once);
        let namespace = scene.namespace.name().into();
        reader.feed.ask(Need::Records(RecordQuery {
            storage: Storage::Secret,
            namespace,
            set: RecordSet::Current,
        }));
        reader.until("all are sent", |reader| {
            matches!(reader.others.last(), Some(Event::RecordsDone(_)))
        });
        assert_eq!((reader.others.len(), scene.proxy.count("secrets")), (4, 2));
    });
}

fn hanging_requests_share_one_time_out() {
    scene(|scene| {
        let timeout = Duration::from_secs(3);
        scene.proxy.on("configmaps", usize::MAX, || Action::Hang);
        let mut reader = Reader::with_timeout(scene.user.kubeconfig_through(scene.proxy.port()), Mode::Once, timeout);
        let asked = Instant::now();
        (0..100).for_each(|number| reader.feed.ask(Need::List(scene.numbered(number))));
        eventually("the first are sent", || scene.proxy.count("configmaps") >= 6);
        assert_eq!(scene.proxy.count("configmaps"), 6, "the requests in flight are bounded");
        reader.until("all are answered", |reader| reader.lists.len() == 100);
        assert_eq!(reason_of(&reader.list(&scene.numbered(100))), "no answer for 3s");
        assert!(asked.elapsed() < 2 * timeout);
        assert!(
            reader
                .lists
                .values()
                .all(|answer| matches!(answer, Lookup::Unavailable(_)))
        );
    });
}

fn broken_group_does_not_stall_old_discovery() {
    scene(|scene| {
        scene.proxy.rule(|head| match head.split(' ').nth(1) {
            Some("/apis/storage.k8s.io/v1") => Action::Refuse(503),
            Some("/apis/node.k8s.io/v1") => Action::Hang,
            _ => Action::Rewrite("accept: ", "x-accept: "),
        });
        let discovery = scene.reader(Mode::Once).discover();
        let broken: Vec<_> = discovery
            .broken_groups
            .iter()
            .map(|(group, _)| group.as_str())
            // Other tests are defining groups of their own meanwhile.
            .filter(|group| group.ends_with(".k8s.io"))
            .collect();
        assert_eq!(broken, ["storage.k8s.io", "node.k8s.io"]);
        assert!(discovery.exact("apps/v1", "Deployment").is_some() && discovery.exact("v1", "Pod").is_some());
    });
}

fn far_server_is_asked_to_compress_unless_the_kubeconfig_forbids_it() {
    scene(|scene| {
        // The server compresses from 128 KiB on, and only then does the list fit through.
        scene
            .namespace
            .sh("k annotate configmap a b c padding=$(printf %0100000d 0)");
        scene.proxy.rule(|_| {
            std::thread::sleep(Duration::from_millis(50));
            Action::Cut(50_000)
        });
        scene.is_listed_whole(&mut scene.reader(Mode::Once));
        let mut plain =
            scene.reader_with(|config| config["clusters"][0]["cluster"]["disable-compression"] = true.into());
        assert!(reason_of(&plain.list(&scene.query)).contains("cut short"));
    });
}

fn rejected_token_is_read_again_from_its_file() {
    scene(|scene| {
        scene.write("token", "old\n");
        scene.accept_old_token();
        let mut reader = scene.reader_as(json!({"tokenFile": scene.namespace.folder().join("token")}));
        scene.write("token", "admin-token\n");
        scene.proxy.rule(|_| Action::Pass);
        scene.is_listed_whole(&mut reader);
    });
}

fn rejected_token_is_renewed_by_one_run_of_the_plugin() {
    scene(|scene| {
        scene.write("credential", r#"{"status": {"token": "old"}}"#);
        scene.accept_old_token();
        let mut reader = scene.reader_as(scene.plugin());
        scene.write("credential", r#"{"status": {"token": "admin-token"}}"#);
        scene.proxy.rule(|_| Action::Pass);
        (0..20).for_each(|number| reader.feed.ask(Need::List(scene.numbered(number))));
        reader.until("all are answered", |reader| reader.lists.len() == 20);
        assert!(reader.lists.values().all(|answer| matches!(answer, Lookup::Present(_))));
        assert_eq!(scene.plugin_runs(), 2);
    });
}

fn expired_token_is_renewed_before_it_is_sent() {
    scene(|scene| {
        scene.write(
            "credential",
            r#"{"status": {"token": "old", "expirationTimestamp": "2001-01-01T00:00:00Z"}}"#,
        );
        scene.accept_old_token();
        let mut reader = scene.reader_as(scene.plugin());
        // A plugin runs at most once a second.
        std::thread::sleep(Duration::from_millis(1100));
        scene.write("credential", r#"{"status": {"token": "admin-token"}}"#);
        scene.is_listed_whole(&mut reader);
        assert_eq!((scene.proxy.count("Bearer old"), scene.plugin_runs()), (1, 2));
    });
}
