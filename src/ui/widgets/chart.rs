//! Bars for how much happened when. Time is drawn logarithmically, so that the last minutes show beside months.

use jiff::SignedDuration;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Sparkline, SparklineBar, Widget};

use super::{Canvas, columns, split_top};
use crate::ui::theme;

/// The ticks of the axis: ages in minutes, and their names.
const TICKS: &[(i64, &str)] = &[
    (0, "now"),
    (10, "10m"),
    (60, "1h"),
    (360, "6h"),
    (1440, "1d"),
    (10_080, "7d"),
    (43_200, "30d"),
    (525_600, "1y"),
];

/// Draws a bar chart. Each event is an age and an index into `styles`; a bar takes the highest of its events'. The last
/// row is the axis.
pub fn draw(
    canvas: &mut Canvas,
    area: Rect,
    span: SignedDuration,
    events: impl Iterator<Item = (SignedDuration, usize)>,
    styles: &[Style],
    selected: SignedDuration,
) {
    let area = Rect {
        x: area.x + 1,
        width: area.width - 2,
        ..area
    };
    let (bars, axis) = split_top(area, area.height - 1);
    let span = span.max(SignedDuration::from_mins(15));
    let minutes = |age: SignedDuration| age.as_secs_f64() / 60.0;
    // The age at which each column but the first begins, from the right.
    let edge = |step: u16| (1.0 + minutes(span)).powf(f64::from(step) / f64::from(area.width)) - 1.0;
    let edges: Vec<f64> = (1..area.width).map(edge).collect();
    let column = |age| edges.len() - edges.partition_point(|&edge| edge <= minutes(age));

    let mut buckets = vec![(0_u64, 0); area.width.into()];
    for (age, rank) in events {
        let (count, highest) = &mut buckets[column(age)];
        (*count, *highest) = (*count + 1, rank.max(*highest));
    }
    // One event stays visible beside a burst of hundreds.
    let tallest = buckets.iter().map(|(count, _)| *count).max().unwrap_or(0).max(3);
    let height = |count: u64| if count == 0 { 0 } else { count.max(tallest.div_ceil(8)) };
    let heights = buckets
        .iter()
        .map(|&(count, rank)| SparklineBar::from(height(count)).style(styles[rank]));
    Sparkline::default()
        .data(heights)
        .max(tallest)
        .render(bars, &mut canvas.buffer);

    canvas.rule(axis, "─");
    let (mut free, marked) = (axis.width, columns(column(selected)));
    for &(age, name) in TICKS
        .iter()
        .take_while(|(age, _)| SignedDuration::from_mins(*age) <= span)
    {
        let width = columns(name.len() + 2);
        let x = columns(column(SignedDuration::from_mins(age)))
            .saturating_sub(width / 2)
            .min(axis.width - width);
        if x + width <= free && !(x + 1..x + width - 1).contains(&marked) {
            canvas.line(
                Rect {
                    x: axis.x + x,
                    width,
                    ..axis
                },
                &theme::quiet(format!(" {name} ")).into(),
            );
            free = x;
        }
    }
    canvas.line(
        Rect {
            x: axis.x + marked,
            width: 1,
            ..axis
        },
        &Line::styled("▲", theme::ACCENT),
    );
}
