//! Which database a client talks to, as far as that tells a test database on this machine from any other.

use crate::replay::programs::listed;
use crate::value::text;

#[derive(Clone, Default, PartialEq)]
pub struct Connection {
    /// As the arguments give them.
    pub host: Option<String>,
    /// A name, a URL or settings such as `host=db dbname=shop`.
    pub database: Option<String>,
    pub variables: Variables,
}

/// The variables of the environment that stand in for arguments.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Variables {
    pub hosts: &'static [&'static str],
    pub databases: &'static [&'static str],
}

pub const POSTGRES: Variables = Variables { hosts: &["PGHOST", "PGHOSTADDR", "PGSERVICE"], databases: &["PGDATABASE"] };
pub const MYSQL: Variables = Variables { hosts: &["MYSQL_HOST"], databases: &[] };

/// What may be wiped through a connection without a loss.
#[derive(Clone, Copy, PartialEq)]
pub enum Expendable {
    Nothing,
    /// The server is on this machine, so its test databases may be dropped by name.
    TestDatabases,
    /// Likewise, and the connection is to one of them.
    All,
}

impl Connection {
    /// `variable` gives what the environment has under a name.
    pub fn expendable(&self, mut variable: impl FnMut(&str) -> Option<String>) -> Expendable {
        let mut first_of = |names: &[&str]| names.iter().find_map(|name| variable(name));
        let database = self.database.clone().or_else(|| first_of(self.variables.databases)).unwrap_or_default();
        let Some((host, name)) = host_and_name(&database) else { return Expendable::Nothing };
        let host = host.map(str::to_owned).or_else(|| self.host.clone()).or_else(|| first_of(self.variables.hosts));
        match host.is_none_or(|host| is_this_machine(&host)) {
            true if is_test_name(name) => Expendable::All,
            true => Expendable::TestDatabases,
            false => Expendable::Nothing,
        }
    }
}

/// `None` if the text may name a host in a way that isn't read here.
fn host_and_name(database: &str) -> Option<(Option<&str>, &str)> {
    if let Some((_, rest)) = database.split_once("://").or_else(|| database.contains('/').then_some(("", database))) {
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, name) = rest.rsplit_once('/').unwrap_or((rest, ""));
        let host = authority.rsplit('@').next().filter(|host| !host.is_empty());
        return (!query.contains("host") && !query.contains("dbname") && text::is_known(query)).then_some((host, name));
    } else if !database.contains('=') {
        return text::is_known(database).then_some((None, database));
    }
    let value = |key: &str| database.split(' ').find_map(|setting| setting.strip_prefix(key)?.strip_prefix('='));
    let is_plain =
        text::is_known(database) && !database.contains(" =") && value("service").or(value("hostaddr")).is_none();
    is_plain.then(|| (value("host"), value("dbname").unwrap_or("")))
}

/// A host may have its port after it, and a socket is given by its folder.
fn is_this_machine(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    [host, name].iter().any(|host| listed(&["localhost", "127.0.0.1", "::1", "[::1]", ""], host))
        || host.starts_with('/')
}

/// Whether the first or last word of a database's name says that it is for tests, as in `shop_test` and `test2.db`.
pub fn is_test_name(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let words: Vec<&str> = lower.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).collect();
    let is_test = |word: &&str| listed(&["test", "tests", "testing", "testdb", "unittest"], word);
    let named = words.strip_suffix(&["db"]).unwrap_or(&words);
    text::is_known(name)
        && named.first().into_iter().chain(named.last()).any(is_test)
        && !words.iter().any(|word| listed(&["prod", "production", "live"], word))
}
