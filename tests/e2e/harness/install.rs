//! A sources file, a data folder and settings, on which commands are run.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Stdio,
};

use tempfile::{NamedTempFile, TempDir};
use tokio::process::{Child, Command};

use super::{Node, PATIENCE, Site, Value, list, until};

const DEFAULTS: &str = "[defaults]\nevery = \"200ms\"\nrequests_per_second = inf\nmedia_requests_per_second = inf\n";

pub(crate) struct Install {
    program: PathBuf,
    folder: TempDir,
    settings: BTreeMap<String, String>,
    /// A program and its arguments, through which every command is run.
    launcher: &'static [&'static str],
}

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }
}

impl Install {
    /// There is always a sources file: without one, the binary would crawl the real sites.
    pub(crate) fn new(sources: &str) -> Self {
        // Cargo names the binary only to tests. An example says which to run with `run_by`.
        let program = option_env!("CARGO_BIN_EXE_bowerbird").unwrap_or_default().into();
        let install = Self { program, folder: tempfile::tempdir().unwrap(), settings: BTreeMap::new(), launcher: &[] };
        fs::create_dir(install.path("empty")).unwrap();
        fs::create_dir(install.path("tmp")).unwrap();
        install.write_sources(sources);
        // The empty PATH hides ffmpeg, so that every machine gives the same results.
        let paths = [("SOURCES_FILE", "sources.toml"), ("DATA_DIR", "data"), ("TMPDIR", "tmp"), ("PATH", "empty")];
        let paths = paths.map(|(name, path)| (name, install.path(path)));
        let install = paths.into_iter().fold(install, |install, (name, path)| install.with(name, path.display()));
        install.with("SERVER_PORT", 0).with("MIN_FREE_BYTES", 0).with("WRITER_WAIT_TIME_SEC", 0.05)
    }

    /// Crawls one site, as the source `site`.
    pub(crate) fn of(site: &Site) -> Self {
        Self::new(&site.source_toml("site"))
    }

    /// Crawls these sites, as the sources `site0`, `site1` and so on.
    pub(crate) fn of_all(sites: &[Site]) -> Self {
        Self::new(&sites.iter().enumerate().map(|(n, site)| site.source_toml(&format!("site{n}"))).collect::<String>())
    }

    /// Sets an environment variable for every later command.
    pub(crate) fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.settings.insert(name.into(), value.to_string());
        self
    }

    /// Runs another binary than the one just built.
    #[allow(dead_code, reason = "only examples/freeze-release does")]
    pub(crate) fn run_by(self, program: &Path) -> Self {
        Self { program: program.into(), ..self }
    }

    /// Makes files' permissions count also where the tests run as root.
    pub(crate) fn unprivileged(mut self) -> Self {
        if rustix::process::geteuid().is_root() {
            self.launcher = &["/usr/bin/setpriv", "--bounding-set=-dac_override"];
        }
        self
    }

    pub(crate) fn setting(&self, name: &str) -> Option<&str> {
        self.settings.get(name).map(String::as_str)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Replaces the file in one step, under defaults that make rounds quick.
    pub(crate) fn write_sources(&self, sources: &str) {
        fs::write(self.path("sources.new"), format!("{DEFAULTS}{sources}")).unwrap();
        fs::rename(self.path("sources.new"), self.path("sources.toml")).unwrap();
    }

    fn command(&self, arguments: &str) -> Command {
        let mut program = self.launcher.iter().map(Path::new).chain([&*self.program]);
        let mut command = Command::new(program.next().unwrap());
        command.args(program);
        command.args(arguments.split_whitespace()).env_clear().envs(&self.settings);
        command.current_dir(self.path("empty")).stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    /// Runs a command to its end.
    pub(crate) async fn run(&self, arguments: &str) -> Outcome {
        self.run_with_input(arguments, "").await
    }

    pub(crate) async fn run_with_input(&self, arguments: &str, input: &str) -> Outcome {
        let [stdin, stdout, stderr] = [(); 3].map(|()| NamedTempFile::new().unwrap());
        fs::write(&stdin, input).unwrap();
        let mut command = self.command(arguments);
        command.stdin(stdin.reopen().unwrap());
        command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        let status = tokio::time::timeout(PATIENCE, command.status()).await;
        let [stdout, stderr] = [stdout, stderr].map(|file| fs::read_to_string(file).unwrap());
        let status = status.unwrap_or_else(|_| panic!("`{arguments}` did not end:\n{stderr}")).unwrap();
        assert!(!stderr.contains("panicked"), "{stderr}");
        Outcome { code: status.code(), stdout, stderr }
    }

    /// Starts a command that keeps running, and waits until it is ready.
    pub(crate) async fn start(&self, arguments: &str) -> Node {
        let node = self.start_unready(arguments).await;
        until("the node is ready", async || node.get("/readyz").await.status().is_success()).await;
        node
    }

    /// Waits only until it listens.
    pub(crate) async fn start_unready(&self, arguments: &str) -> Node {
        Node::start(self.command(arguments)).await
    }

    pub(crate) fn spawn(&self, arguments: &str) -> Child {
        self.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    /// One round, in which every source must work.
    pub(crate) async fn crawl(&self) -> Outcome {
        self.run("crawl --once").await.exits(0)
    }

    /// Every post, hidden ones included, as a server started for the purpose lists them.
    pub(crate) async fn feed(&self) -> Vec<Value> {
        self.start("serve").await.feed().await
    }

    pub(crate) async fn sources(&self) -> Vec<Value> {
        let reply: Value = serde_json::from_str(&self.run("sources --json").await.exits(0).stdout).unwrap();
        list(&reply["items"]).to_vec()
    }

    pub(crate) async fn source(&self, id: &str) -> Value {
        self.sources().await.into_iter().find(|source| source["id"] == id).unwrap()
    }

    /// Every file in this folder of the installation, at any depth.
    pub(crate) fn files(&self, folder: &str) -> Vec<PathBuf> {
        files_below(&self.path(folder))
    }

    /// Where the first file of a feed's item lies, if it does.
    pub(crate) fn stored_file(&self, item: &Value) -> Option<PathBuf> {
        self.files("data/media").into_iter().find(|path| path.file_stem().unwrap().to_str() == item["hash"].as_str())
    }
}

pub(crate) fn files_below(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_below(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.is_file().then(|| path.into())),
    }
}
