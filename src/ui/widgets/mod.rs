//! What every pane is drawn with. Each of these costs only as much as is visible.

mod canvas;
pub mod chart;
mod cursor;
mod detail;
mod filter;
mod table;
pub mod text;

pub use canvas::{Canvas, Verbatim, columns, split_top};
pub use cursor::{Cursor, scroll};
pub use detail::{Detail, line_look};
pub use filter::Filter;
pub use table::{Column, Table};
