use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};
use std::{fs, io};

use super::*;
use crate::feed::archive::Archive;
use crate::feed::{Detail, Event, Identity, Need, Query};
use crate::model::{Discovery, Lookup, Object, Resource, Schemas, Shape};
use crate::sources::helm::inspection::Inspection;
use crate::sources::helm::record::{ChartFiles, Depth, Manifest, Record, RecordKey, Storage};
use crate::sources::manifest;

fn query(selector: &str) -> Query {
    let resource = Resource::core("Pod", "pods").into();
    Query {
        resource,
        namespace: "shop".into(),
        selector: selector.into(),
        detail: Detail::Whole,
    }
}

fn record_key() -> RecordKey {
    RecordKey {
        storage: Storage::Secret,
        namespace: "shop".into(),
        name: "cart.v1".into(),
    }
}

fn events() -> Vec<Event> {
    let pod =
        br#"{"metadata": {"name": "only-once", "managedFields": [{"manager": "helm", "fieldsV1": {"f:spec":{}}}]}}"#;
    let pod = Arc::new(Object::from_json(pod, &query("").resource).unwrap());
    let objects: Vec<_> = manifest::read("# Source: c/a.yaml\n{apiVersion: v1, kind: Pod, spec: [{name: a, v: 1.10}]}")
        .objects
        .into_iter()
        .map(Arc::new)
        .collect();
    let record = Record {
        revision: 1,
        manifest: Some(Manifest {
            hooks: objects.clone(),
            objects,
            unreadable: vec![("here".into(), "why".into())],
            inspection: Some(Inspection::default()),
        }),
        files: Some(ChartFiles {
            templates: [("a.yaml".into(), Arc::new("text\n".into()))].into(),
            ..ChartFiles::default()
        }),
        ..Record::default()
    };
    vec![
        Event::Listed(query(""), Lookup::Present(vec![pod.clone()])),
        Event::Listed(query("!a"), Lookup::Present(vec![pod])),
        Event::Record {
            key: record_key(),
            seen: "7".into(),
            record: Lookup::Present(Arc::new(record)),
        },
        Event::Discovered(Lookup::Present(Arc::new(Discovery::new(
            "v1.34.3".into(),
            [Resource::core("Pod", "pods")],
        )))),
    ]
}

fn saved(events: Vec<Event>) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    save(
        &folder.path().join("file"),
        &Identity::default(),
        &["shop".into()],
        events,
        false,
    )
    .unwrap();
    fs::read(folder.path().join("file")).unwrap()
}

fn answer(archive: &Archive, need: Need) -> Event {
    let events = Mutex::new(Vec::new());
    archive.answer(need, &|event| events.lock().unwrap().push(event));
    events.into_inner().unwrap().remove(0)
}

fn inflate(bytes: &[u8]) -> String {
    io::read_to_string(flate2::read::GzDecoder::new(bytes)).unwrap()
}

fn deflate(mut text: impl Read) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    io::copy(&mut text, &mut encoder)
        .and_then(|_| encoder.flush())
        .and_then(|()| encoder.finish())
        .unwrap()
}

#[test]
fn events_come_back_as_they_were_saved() {
    let archive = read(&saved(events())).unwrap();
    let record = Need::Record {
        key: record_key(),
        seen: "7".into(),
        depth: Depth::Whole,
    };
    let answers =
        [Need::List(query("")), Need::List(query("!a")), record, Need::Discovery].map(|need| answer(&archive, need));
    assert_eq!(format!("{answers:#?}"), format!("{:#?}", events()));
    assert_eq!(archive.namespaces(), ["shop"]);
}

#[test]
fn object_in_two_lists_is_stored_once() {
    let text = inflate(&saved(events()));
    assert_eq!(
        text.lines().filter(|line| line.starts_with(r#"{"object""#)).count(),
        1,
        "{text}"
    );
}

#[test]
fn schemas_keep_only_what_the_saved_kinds_reach() {
    let schemas = r#"{"kinds": {"Node": 0, "Pod": 2}, "nodes": [{"shape": "bytes"}, {"shape": "quantity"},
        {"shape": {"object": {"fields": {"cpu": 1, "again": 2}}}}]}"#;
    let schemas: Schemas = serde_json::from_str(schemas).unwrap();
    let events = [
        vec![Event::Schemas("v1".into(), Lookup::Present(schemas.into()))],
        events(),
    ]
    .concat();
    let Event::Schemas(_, Lookup::Present(kept)) = answer(&read(&saved(events)).unwrap(), Need::Schemas("v1".into()))
    else {
        panic!()
    };
    assert_eq!(kept.nodes.len(), 2);
    assert_eq!(*kept.of("Pod").field("again").field("cpu").shape(), Shape::Quantity);
}

#[test]
fn file_cut_anywhere_says_so() {
    let bytes = saved(events());
    for length in 0..bytes.len() {
        assert_eq!(
            read(&bytes[..length]).err(),
            Some(ReadError::CutOff),
            "{length} of {}",
            bytes.len()
        );
    }
    assert_eq!(
        read(&deflate(inflate(&bytes).replace("\"end\"\n", "").as_bytes())).err(),
        Some(ReadError::CutOff)
    );
}

#[test]
fn change_to_any_byte_of_the_content_is_noticed() {
    const GZIP_HEADER: usize = 10;
    let bytes = saved(events());
    for position in GZIP_HEADER..bytes.len() {
        let mut changed = bytes.clone();
        changed[position] ^= 0xff;
        assert!(
            matches!(read(&changed).err(), Some(ReadError::Damaged | ReadError::CutOff)),
            "byte {position}"
        );
    }
}

#[test]
fn newer_foreign_and_oversized_files_are_refused_by_name() {
    let newer = br#"{"format": "kubedrift-snapshot", "version": 2, "writer": "9.0.0", "more": 1}"#;
    assert_eq!(
        read(&deflate(&newer[..])).err(),
        Some(ReadError::Newer {
            version: 2,
            writer: "9.0.0".into()
        })
    );
    assert_eq!(read(&deflate(&b"kind: List\n"[..])).err(), Some(ReadError::Foreign));
    let endless_line = io::repeat(b' ').take((MAX_LINE_MIB << 20) + 1);
    assert_eq!(read(&deflate(endless_line)).err(), Some(ReadError::TooLarge));
}

#[test]
fn file_is_private_and_replaced_only_when_asked() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    fs::write(&path, "mine").unwrap();
    assert!(matches!(
        save(&path, &Identity::default(), &[], events(), false),
        Err(SaveError::Exists(_))
    ));
    assert_eq!(fs::read(&path).unwrap(), b"mine");
    save(&path, &Identity::default(), &[], events(), true).unwrap();
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
