//! A key of `paths`. Documents put more than a path there: a query, a fragment that tells two operations apart, or
//! the marks of a URI template.

pub(super) struct Route {
    /// With `{NAME}` for each variable, as is `query`.
    pub path: String,
    pub query: Vec<String>,
    /// The variables that stand for several segments.
    pub greedy: Vec<String>,
}

fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

impl Route {
    pub fn of(key: &str) -> Self {
        // `{?a,b}` only lists the query's parameters.
        let key = key.split("{?").next().unwrap_or(key).split('#').next().unwrap_or(key);
        let (written, query) = key.split_once('?').unwrap_or((key, ""));
        let (mut path, mut greedy) =
            (format!("{}{written}", if written.starts_with('/') { "" } else { "/" }), Vec::new());
        for marked in variables_in(written).filter(|name| name.contains(['+', '*'])) {
            let name = marked.trim_matches(['+', '*']);
            path = path.replace(&format!("{{{marked}}}"), &format!("{{{name}}}"));
            greedy.push(name.to_owned());
        }
        Self { path, query: query.split('&').filter(|pair| !pair.is_empty()).map(str::to_owned).collect(), greedy }
    }

    /// As in `?q={q}`, where the parameter is declared too and is sent as any other.
    pub fn drop_query_templates(&mut self, is_declared: impl Fn(&str) -> bool) {
        self.query.retain(|pair| !variables_in(pair).any(&is_declared));
    }

    pub fn variables(&self) -> impl Iterator<Item = &str> {
        [&self.path].into_iter().chain(&self.query).flat_map(|part| variables_in(part))
    }
}
