//! The nouns that every other module shares. Nothing here does I/O or knows another module.

mod discovery;
mod finding;
mod fix;
mod glob;
mod kinds;
pub mod labels;
mod lookup;
mod memo;
mod object;
mod path;
pub mod placeholder;
mod rule;
mod schema;
mod selector;
mod shell;
mod source;
mod string;
mod trail;
mod value;

pub use discovery::{Discovery, Resource};
pub use finding::{Actor, Finding, FindingId, Location, Mark, Mutation, NextApply, Severity};
pub use fix::{Fix, FixStep};
pub use glob::glob;
pub use kinds::{WORKLOADS, is_built_in_group};
pub use lookup::{Cause, Gap, Lookup, Unavailable};
pub use memo::Memo;
pub use object::{LAST_APPLIED, Manager, Object, ObjectKey, split_api_version};
pub use path::{Path, Step};
pub use rule::Rule;
pub use schema::{NodeId, Schema, SchemaNode, Schemas, Shape};
pub use selector::Selector;
pub use shell::shell_word;
pub use source::{Declared, Origin, SourceFile, SourceId, SourceKind};
pub use string::{Str, is_printable_ascii, shared, some_of, sweep_shared};
pub use trail::Trail;
pub use value::{Map, Value};
