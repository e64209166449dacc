use super::*;
use crate::feed::dump;
use crate::model::SourceFile;

fn query(namespace: &str, selector: &str, detail: Detail) -> Query {
    Query {
        resource: Resource::core("Secret", "secrets").into(),
        namespace: namespace.into(),
        selector: selector.into(),
        detail,
    }
}

fn secrets() -> Listing {
    let secret = |(namespace, name, tier)| {
        let text = format!(
            "{{metadata: {{namespace: {namespace}, name: {name}, labels: {{app: x, tier: {tier}}}}}, data: {{}}}}"
        );
        Arc::new(Object::new(
            "v1",
            "Secret",
            crate::yaml::parse(&text).unwrap(),
            Box::default(),
        ))
    };
    Lookup::Present(
        [("shop", "a", "web"), ("shop", "b", "db"), ("blog", "c", "web")]
            .map(secret)
            .into(),
    )
}

fn holding(query: Query, listing: Listing) -> Archive {
    let mut archive = Archive::default();
    archive.add_list(query, listing);
    archive
}

fn dumped(text: &str) -> Archive {
    let part = dump::Part::read(Ok(SourceFile::new("dump".into(), text.into())));
    dump::assemble(vec![part], None).unwrap()
}

fn show(listing: Listing) -> String {
    match listing {
        Lookup::Present(objects) => objects.iter().map(|object| &*object.key.name).collect(),
        Lookup::Unavailable(why) => format!("{:?}", why.cause),
        other => format!("{other:?}"),
    }
}

fn get(archive: &Archive, namespace: &str, name: &str) -> String {
    let address = Address {
        resource: Resource::core("Secret", "secrets").into(),
        namespace: namespace.into(),
        name: name.into(),
    };
    show(archive.get(&address).map(|object| vec![object]))
}

#[test]
fn narrower_list_comes_from_a_wider_one() {
    let archive = holding(query("", "app=x", Detail::Whole), secrets());
    assert_eq!(show(archive.list(&query("shop", "app=x", Detail::Whole))), "ab");
    assert_eq!(show(archive.list(&query("", "tier=web,app=x", Detail::Whole))), "ac");
    let metadata = archive
        .list(&query("blog", "app=x", Detail::Metadata))
        .present()
        .unwrap();
    assert_eq!(
        metadata[0].body.to_json(),
        r#"{"metadata":{"labels":{"app":"x","tier":"web"}}}"#
    );
    assert_eq!(show(archive.list(&query("", "tier=web", Detail::Whole))), "NotRecorded");
}

#[test]
fn metadata_proves_absence_but_holds_no_object() {
    let archive = holding(query("", "", Detail::Metadata), secrets());
    assert_eq!(show(archive.list(&query("", "", Detail::Whole))), "NotRecorded");
    assert_eq!(
        [get(&archive, "shop", "a"), get(&archive, "shop", "c")],
        ["NotRecorded", "Absent"]
    );
}

#[test]
fn selector_or_another_namespace_proves_no_absence() {
    let selected = holding(query("", "app=x", Detail::Whole), secrets());
    assert_eq!(
        [get(&selected, "shop", "a"), get(&selected, "shop", "z")],
        ["a", "NotRecorded"]
    );
    let one_namespace = holding(query("shop", "", Detail::Whole), Lookup::Present(Vec::new()));
    assert_eq!(
        [get(&one_namespace, "shop", "z"), get(&one_namespace, "blog", "z")],
        ["Absent", "NotRecorded"]
    );
    assert_eq!(show(one_namespace.list(&query("", "", Detail::Whole))), "NotRecorded");
}

#[test]
fn refusal_is_replayed_only_where_it_was_met() {
    let archive = holding(
        query("", "app=x", Detail::Whole),
        Lookup::unavailable(Cause::Forbidden, "no"),
    );
    assert_eq!(show(archive.list(&query("", "", Detail::Metadata))), "Forbidden");
    assert_eq!(
        show(archive.list(&query("shop", "app=x", Detail::Whole))),
        "NotRecorded"
    );
}

#[test]
fn dump_proves_no_absence() {
    let archive = dumped("{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: a}}");
    assert_eq!(
        [get(&archive, "shop", "a"), get(&archive, "shop", "b")],
        ["a", "NotRecorded"]
    );
    assert_eq!(show(archive.list(&query("blog", "", Detail::Whole))), "NotRecorded");
}

#[test]
fn secret_that_a_must_gather_emptied_is_not_recorded() {
    let archive =
        dumped("{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: a}, data: {k: OCBieXRlcyBsb25n}}");
    assert_eq!(get(&archive, "shop", "a"), "NotRecorded");
    assert_eq!(show(archive.list(&query("", "", Detail::Metadata))), "a");
}

#[test]
fn dump_keeps_the_later_state_of_an_object_and_is_as_old_as_its_last_write() {
    let state = |version, time| {
        let managers = format!("[{{manager: kubectl, time: '2024-01-02T{time}Z'}}]");
        format!(
            "---\n{{apiVersion: v1, kind: Secret, metadata: {{name: a, resourceVersion: '{version}', managedFields: {managers}}}}}\n"
        )
    };
    let archive = dumped(&(state(10, "10:00:00") + &state(9, "09:00:00")));
    assert_eq!(archive.identity().recorded.unwrap().to_string(), "2024-01-02T10:00:00Z");
}
