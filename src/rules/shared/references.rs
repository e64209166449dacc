//! Every object that a pod template or an Ingress names, and how it is used.

use crate::model::{Object, ObjectKey, Path, Step, Value};

/// Where a volume's driver finds its credentials. Each is the name of a Secret.
const DRIVER_SECRETS: &[&str] = &[
    "azureFile.secretName",
    "cephfs.secretRef.name",
    "cinder.secretRef.name",
    "csi.nodePublishSecretRef.name",
    "flexVolume.secretRef.name",
    "iscsi.secretRef.name",
    "rbd.secretRef.name",
    "scaleIO.secretRef.name",
    "storageos.secretRef.name",
];

pub struct Reference<'a> {
    pub target: ObjectKey,
    /// The keys of a Secret or ConfigMap, or the port of a Service. If it is empty, the whole object is meant.
    pub parts: Vec<&'a Value>,
    pub usage: Usage,
    pub is_optional: bool,
    /// Where the name stands.
    pub path: Path,
    /// The container that reads the target once, when it starts.
    pub read_at_start_by: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// No pod starts without the target.
    Pod,
    /// The kubelet skips a volume that no container mounts.
    UnmountedVolume,
    /// The kubelet tries to pull without the Secret.
    PullSecret,
    Backend,
    /// An ingress controller falls back on its own certificate.
    Certificate,
}

pub fn of(object: &Object) -> Vec<Reference<'_>> {
    let mut reader = Reader {
        namespace: &object.key.namespace,
        found: Vec::new(),
    };
    if object.key.is("networking.k8s.io", "Ingress") {
        reader.ingress(&ValueAt {
            path: Path::of("spec"),
            value: object.body.get("spec"),
        });
    } else if let Some((path, template)) = object.key.pod_template(&object.body) {
        let claims = object.body.at("spec.volumeClaimTemplates").items();
        reader.pod(
            &ValueAt {
                path: path.join("spec"),
                value: template.get("spec"),
            },
            claims,
        );
    }
    reader.found
}

struct Reader<'a> {
    namespace: &'a str,
    found: Vec<Reference<'a>>,
}

struct ValueAt<'a> {
    path: Path,
    value: &'a Value,
}

impl<'a> Reader<'a> {
    /// Reads the references of a pod spec. A StatefulSet's claim templates take the place of the volumes that have
    /// their names.
    fn pod(&mut self, pod: &ValueAt<'a>, claims: &[Value]) {
        self.add("ServiceAccount", pod, "serviceAccountName", Usage::Pod);
        for secret in pod.items("imagePullSecrets") {
            self.add("Secret", &secret, "name", Usage::PullSecret);
        }
        let containers: Vec<_> = pod.items("containers").chain(pod.items("initContainers")).collect();
        for container in &containers {
            self.variables(container);
        }
        for volume in pod.items("volumes") {
            if claims
                .iter()
                .all(|claim| claim.at("metadata.name") != volume.value.get("name"))
            {
                self.volume(&volume, &containers);
            }
        }
    }

    fn variables(&mut self, container: &ValueAt<'a>) {
        let first = self.found.len();
        for source in container.items("envFrom") {
            self.add("ConfigMap", &source, "configMapRef.name", Usage::Pod);
            self.add("Secret", &source, "secretRef.name", Usage::Pod);
        }
        for variable in container.items("env") {
            self.add("ConfigMap", &variable, "valueFrom.configMapKeyRef.name", Usage::Pod);
            self.add("Secret", &variable, "valueFrom.secretKeyRef.name", Usage::Pod);
        }
        for reference in &mut self.found[first..] {
            reference.read_at_start_by = container.value.get("name").as_str();
        }
    }

    fn volume(&mut self, volume: &ValueAt<'a>, containers: &[ValueAt<'a>]) {
        let mounts_of = |container: &ValueAt<'a>| {
            let mounts = container.value.get("volumeMounts").items().iter();
            mounts.filter(|mount| mount.get("name") == volume.value.get("name"))
        };
        let is_mounted = containers.iter().any(|container| mounts_of(container).next().is_some());
        let usage = if is_mounted { Usage::Pod } else { Usage::UnmountedVolume };
        // The scheduler waits for a claim, mounted or not.
        self.add(
            "PersistentVolumeClaim",
            volume,
            "persistentVolumeClaim.claimName",
            Usage::Pod,
        );
        for place in DRIVER_SECRETS {
            self.add("Secret", volume, place, usage);
        }

        let first = self.found.len();
        self.add("ConfigMap", volume, "configMap.name", usage);
        self.add("Secret", volume, "secret.secretName", usage);
        for source in volume.items("projected.sources") {
            self.add("ConfigMap", &source, "configMap.name", usage);
            self.add("Secret", &source, "secret.name", usage);
        }
        // The kubelet keeps a mounted volume current, but not a part of one.
        let is_part = |mount: &Value| !mount.get("subPath").is_zero() || !mount.get("subPathExpr").is_zero();
        let reader = containers.iter().find(|container| mounts_of(container).any(is_part));
        for reference in &mut self.found[first..] {
            reference.read_at_start_by = reader.and_then(|container| container.value.get("name").as_str());
        }
    }

    fn ingress(&mut self, spec: &ValueAt<'a>) {
        self.backend(spec, "defaultBackend");
        self.backend(spec, "backend");
        for rule in spec.items("rules") {
            for path in rule.items("http.paths") {
                self.backend(&path, "backend");
            }
        }
        for certificate in spec.items("tls") {
            self.add("Secret", &certificate, "secretName", Usage::Certificate);
        }
    }

    fn backend(&mut self, holder: &ValueAt<'a>, field: &str) {
        let backend = holder.value.get(field);
        let mut ports = ["service.port.name", "service.port.number", "servicePort"]
            .into_iter()
            .map(|it| backend.at(it));
        let port = ports.find(|port| !port.is_zero());
        // For AWS's load balancer controller, such a backend names an annotation and no Service.
        if port.is_some_and(|port| port.text() == "use-annotation") {
            return;
        }
        for name in ["service.name", "serviceName"] {
            if let Some(reference) = self.add("Service", holder, &format!("{field}.{name}"), Usage::Backend) {
                reference.parts.extend(port);
            }
        }
    }

    /// Adds a reference. `name` is the dotted path to the name. Its `optional`, `key` and `items` stand beside it.
    fn add(&mut self, kind: &str, place: &ValueAt<'a>, name: &str, usage: Usage) -> Option<&mut Reference<'a>> {
        let target = ObjectKey::new("", kind, self.namespace, place.value.at(name).non_empty()?);
        let holder = name
            .rsplit_once('.')
            .map_or(place.value, |(holder, _)| place.value.at(holder));
        let keys = holder
            .get("items")
            .items()
            .iter()
            .chain([holder])
            .map(|item| item.get("key"));
        Some(self.found.push_mut(Reference {
            target,
            parts: keys.filter(|key| !key.is_null()).collect(),
            usage,
            is_optional: holder.get("optional").is_true(),
            path: place.path.clone().join(name),
            read_at_start_by: None,
        }))
    }
}

impl<'a> ValueAt<'a> {
    fn items(&self, list: &str) -> impl Iterator<Item = ValueAt<'a>> {
        let items = self.value.at(list).items().iter().enumerate();
        items.map(move |(index, value)| ValueAt {
            path: self.path.clone().join(list).then(Step::item(index, value)),
            value,
        })
    }
}
