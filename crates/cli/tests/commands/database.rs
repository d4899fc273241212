//! The PostgreSQL that `INOCULATE_TEST_POSTGRES` names. With it, sandboxes keep their stores there.

use std::io::Write;

/// A schema of its own, for one fleet.
pub struct Database {
    pub url: String,
    server: String,
    pub schema: String,
}

impl Database {
    pub fn new() -> Option<Self> {
        let (server, schema) = (
            std::env::var("INOCULATE_TEST_POSTGRES").ok()?,
            format!("test_{:x}", fastrand::u64(..)),
        );
        Some(Self { url: format!("{server}?schema={schema}"), server, schema })
    }

    /// For a test that cannot run without one.
    pub fn or_skip() -> Option<Self> {
        let database = Self::new();
        if database.is_none() {
            // Past the test runner's capture.
            let test = std::thread::current();
            let advice = "it needs PostgreSQL; see scripts/with-postgres";
            let _ = writeln!(std::io::stderr(), "skipped {}: {advice}", test.name().unwrap());
        }
        database
    }

    pub fn execute(&self, sql: &str) {
        let mut client = postgres::Client::connect(&self.server, postgres::NoTls).unwrap();
        client.batch_execute(&format!("SET search_path = {}; {sql}", self.schema)).unwrap();
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.execute(&format!("DROP SCHEMA IF EXISTS {} CASCADE", self.schema));
    }
}
