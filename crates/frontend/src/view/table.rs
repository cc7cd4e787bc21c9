//! Text in columns.

/// Pads to a width in columns, whatever styles the text has.
pub(super) fn pad(text: &str, width: usize) -> String {
    console::pad_str(text, width, console::Alignment::Left, None).into_owned()
}

/// The width of a column. One very long cell sticks out rather than pushing all the others aside.
pub fn column_width<'a>(cells: impl Iterator<Item = &'a str>) -> usize {
    cells.map(console::measure_text_width).filter(|width| *width <= 48).max().unwrap_or(0)
}

/// Rows with their columns lined up.
pub fn table(rows: &[Vec<String>]) -> String {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widths: Vec<usize> =
        (0..columns).map(|at| column_width(rows.iter().filter_map(|row| row.get(at).map(String::as_str)))).collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, width)| pad(cell, *width)).collect::<Vec<_>>().join("  ")
    };
    rows.iter().map(|row| format!("{}\n", line(row).trim_end())).collect()
}
