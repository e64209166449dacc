use super::*;
use crate::model::Path;
use crate::sources::helm::record::Record;
use crate::yaml;

fn render(template: &str, values: &str) -> Option<Output> {
    let templates = Templates::parse([("templates/a.yaml", template)])?;
    Renderer::new(&templates, &Record::default(), &yaml::parse(values).unwrap()).render("templates/a.yaml")
}

#[track_caller]
fn check(template: &str, values: &str, expected: &str) {
    let text = render(template, values).unwrap().text;
    assert_eq!(text.replace(datum::UNKNOWN, "?").replace(datum::RANDOM, "*"), expected);
}

#[test]
fn blocks_variables_and_helpers_run_as_in_go() {
    check("a {{- /* b */ -}} c {{ .Values.x | default 3 }}", "{}", "ac 3");
    check(
        "{{ if .Values.a }}1{{ else if eq .Values.b 2 }}2{{ else }}3{{ end }}",
        "{b: 2}",
        "2",
    );
    check(
        "{{ range $k, $v := .Values.m }}{{ $k }}={{ quote . }} {{ end }}",
        "{m: {b: 2, a: x}}",
        r#"a="x" b="2" "#,
    );
    check(
        "{{ $a := 1 }}{{ with .Values.b }}{{ $a = .c }}{{ end }}{{ $a }}",
        "{b: {c: 5}}",
        "5",
    );
    check(
        r#"{{ define "h" }}<{{ .x }}>{{ end }}{{ template "h" dict "x" (index .Values "a-b") }}"#,
        "{a-b: 1}",
        "<1>",
    );
    check(
        "r:{{ tpl (toYaml .Values.r) . | nindent 2 }}",
        "{r: {a: 'x{{ .Values.n }}'}, 'n': 4}",
        "r:\n  a: x4",
    );
}

#[test]
fn what_the_record_does_not_settle_is_unknown() {
    check(r#"a: {{ include "library.name" . }}-db"#, "{}", "a: ?-db");
    check(
        "a: 1\n{{- if .Capabilities.APIVersions.Has \"x\" }}\nb: 2\n{{- end }}\nc: 3",
        "{}",
        "a: 1\n\nc: 3",
    );
    check(
        r#"{{ $a := 1 }}{{ if lookup "v1" "Secret" "" "" }}{{ $a = 2 }}{{ end }}a: {{ $a }}"#,
        "{}",
        "a: ?",
    );
    check("a: {{ .Values.p | default (randAlphaNum 8) | b64enc }}", "{}", "a: *");
}

#[test]
fn chart_that_never_ends_fails() {
    assert!(
        render(
            r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#,
            "{}"
        )
        .is_none()
    );
    assert!(
        render(
            r#"{{ $a := "x" }}{{ range until 99 }}{{ $a = print $a $a }}{{ end }}"#,
            "{}"
        )
        .is_none()
    );
    assert!(render(&"{{ if . }}".repeat(10_000), "{}").is_none());
    check(
        r#"{{ $a := dict }}{{ $_ := set $a "a" $a }}a: {{ toYaml $a }}"#,
        "{}",
        "a: ?",
    );
}

#[test]
fn field_is_traced_to_the_line_of_the_helper_that_printed_it() {
    let template =
        "{{- define \"pod\" -}}\na: 1\nb: 2\n{{- end -}}\nspec:\n  {{- include \"pod\" . | nindent 2 }}\n  c: 3\n";
    let output = render(template, "{}").unwrap();
    let line = |path| output.origin_of(|_| true, &Path::of(path)).unwrap().line;
    assert_eq!([line("spec.b"), line("spec.c")], [3, 7]);
}

#[test]
fn key_can_be_read_by_name_or_as_part_of_a_whole() {
    let template = r#"{{ define "h" }}{{ .it.port }}{{ end }}{{ if .Values.a }}{{ .Values.a.b }}{{ end }}
        {{ toYaml .Values.extra }}{{ with $.Values.proxy }}{{ .host }}{{ end }}{{ include "h" (dict "it" .Values.db) }}"#;
    let templates = Templates::parse([("a", template)]).unwrap();
    let reads = Reads::of(&templates);
    let can_read = |key: &str| reads.can_read(&Key(key.split('.').map(Into::into).collect()));
    assert!(["a.b", "extra.any", "proxy.host", "db.port"].into_iter().all(can_read));
    assert!(!["a.c", "proxy.hosts", "db.ports", "other"].into_iter().any(can_read));
}
