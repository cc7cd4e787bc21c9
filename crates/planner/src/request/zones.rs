//! Time zones, by what people call them.

use std::collections::HashMap;
use std::sync::LazyLock;

/// An IANA name from the name of its city or country, or from an abbreviation.
pub fn named(text: &str) -> Option<String> {
    static ZONES: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
        let mut names: Vec<String> =
            jiff::tz::TimeZoneDatabase::bundled().available().map(|name| name.to_string()).collect();
        // Of several names for one city, the one with a region wins.
        names.sort_by_key(|name| (name.matches('/').count() == 1 && !name.starts_with("Etc"), name.clone()));
        let key = |name: &str| name.to_lowercase().replace('_', " ");
        let by_city = names.iter().map(|name| (key(name.rsplit('/').next().unwrap_or(name)), name.clone()));
        by_city
            .chain(
                names.iter().filter(|name| name.contains('/') || name.len() == 3).map(|name| (key(name), name.clone())),
            )
            .collect()
    });
    let name = text.to_lowercase().replace('_', " ");
    crate::lexicon::meaning("ZONE", &name).map(str::to_owned).or_else(|| ZONES.get(&name).cloned())
}
