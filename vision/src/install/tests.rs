use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::{Mutex, atomic::Ordering},
    thread,
};

use tempfile::TempDir;

use super::*;

const CONTENT: &[u8] = b"abcdefghijklmnopqrstuvwxyz";
const SHA256: &str = "71c480df93d6ae2f1efad1447c66c9525e316218cf51fc8d9ed832f2daf18b73";

#[derive(Clone, Copy)]
enum Reply {
    Right,
    /// Hangs up after this many bytes.
    Cut(usize),
    IgnoringRange,
    Other(&'static [u8]),
    Unavailable,
}

/// A package of one file, on a server that gives these replies in turn.
struct Setup {
    root: TempDir,
    package: Package,
    /// Where each request asked to start.
    offsets: Arc<Mutex<Vec<usize>>>,
}

impl Setup {
    fn new(replies: &'static [Reply]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/letters.txt", listener.local_addr().unwrap());
        let offsets = Arc::new(Mutex::new(Vec::new()));
        let seen = offsets.clone();
        thread::spawn(move || {
            for (&reply, socket) in replies.iter().zip(listener.incoming()) {
                let mut socket = socket.unwrap();
                let lines = BufReader::new(&socket).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
                let ranges =
                    lines.filter_map(|line| line.strip_prefix("range: bytes=")?.strip_suffix('-')?.parse().ok());
                let offset = ranges.last().unwrap_or(0);
                seen.lock().unwrap().push(offset);
                socket.write_all(&respond(reply, offset)).unwrap();
            }
        });
        let package = Package {
            folder: "letters".into(),
            downloads: vec![Download { url, bytes: CONTENT.len() as u64, sha256: SHA256 }],
            build: |files, folder| fs::copy(&files[0], folder.join("built")).map(drop),
        };
        Self { root: TempDir::new().unwrap(), package, offsets }
    }

    /// Returns the bytes that it fetched.
    async fn install(&self, from: Option<&Path>) -> Result<u64> {
        let (installer, progress) = (Installer::lock(self.root.path()).await?, AtomicU64::new(0));
        if let Some(plan) = installer.plan(self.package.clone(), from).await? {
            installer.install(plan, &progress).await?;
        }
        assert_eq!(fs::read(self.open()?.checked("built")?).unwrap(), CONTENT);
        assert!(!self.work().exists());
        Ok(progress.load(Ordering::Relaxed))
    }

    fn open(&self) -> Result<Installed> {
        Installed::open(self.root.path().join("letters"))
    }

    fn work(&self) -> PathBuf {
        work_folder(self.root.path(), &self.package)
    }

    fn offsets(&self) -> Vec<usize> {
        self.offsets.lock().unwrap().clone()
    }
}

fn respond(reply: Reply, offset: usize) -> Vec<u8> {
    let (status, body) = match reply {
        Reply::Right | Reply::Cut(_) => (if offset > 0 { 206 } else { 200 }, &CONTENT[offset..]),
        Reply::IgnoringRange => (200, CONTENT),
        Reply::Other(body) => (200, body),
        Reply::Unavailable => (503, &[][..]),
    };
    let sent = if let Reply::Cut(bytes) = reply { &body[..bytes] } else { body };
    [format!("HTTP/1.1 {status} \r\ncontent-length: {}\r\n\r\n", body.len()).as_bytes(), sent].concat()
}

fn write(path: PathBuf, content: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

#[tokio::test]
async fn a_broken_download_goes_on_where_it_stopped() {
    let setup = Setup::new(&[Reply::Cut(10), Reply::Cut(5), Reply::Unavailable, Reply::Right]);
    let error = setup.install(None).await.unwrap_err().to_string();
    assert!(error.contains("letters.txt") && error.contains("503"), "{error}");
    assert!(matches!(setup.open(), Err(VisionError::NotInstalled(_))));
    assert_eq!(still_to_fetch(setup.root.path(), &setup.package), 11);
    assert_eq!(setup.install(None).await.unwrap(), 11);
    assert_eq!(setup.offsets(), [0, 10, 15, 15]);
}

#[tokio::test]
async fn a_server_may_ignore_the_range() {
    let setup = Setup::new(&[Reply::Cut(10), Reply::IgnoringRange]);
    setup.install(None).await.unwrap();
    assert_eq!(setup.offsets(), [0, 10]);
}

#[tokio::test]
async fn a_wrong_file_is_refused_and_not_kept() {
    let setup =
        Setup::new(&[Reply::Other(&[0; 26]), Reply::Other(&[0; 999]), Reply::Other(b"no"), Reply::Other(b"no")]);
    for _ in 0..3 {
        assert!(matches!(setup.install(None).await, Err(VisionError::WrongDownload { .. })));
        assert!(matches!(setup.open(), Err(VisionError::NotInstalled(_))));
        assert_eq!(still_to_fetch(setup.root.path(), &setup.package), 26);
    }
}

#[tokio::test]
async fn what_a_crash_left_does_no_harm() {
    let setup = Setup::new(&[Reply::Right, Reply::Right]);
    write(setup.work().join("letters.txt"), &[0; 10]);
    write(setup.work().join("new/built"), b"half");
    setup.install(None).await.unwrap();
    assert_eq!(setup.offsets(), [10, 0]);
}

#[tokio::test]
async fn two_installers_download_once() {
    let setup = Setup::new(&[Reply::Right]);
    let (first, second) = tokio::join!(setup.install(None), setup.install(None));
    assert_eq!(first.unwrap() + second.unwrap(), 26);
}

#[tokio::test]
async fn damage_is_named_and_mended() {
    let setup = Setup::new(&[Reply::Right; 5]);
    setup.install(None).await.unwrap();
    let same_size = Some(&[0; 26][..]);
    for (name, content) in [("built", same_size), ("built", Some(b"abc")), ("built", None), ("manifest.json", None)] {
        let path = setup.root.path().join("letters").join(name);
        content.map_or_else(|| fs::remove_file(&path), |content| fs::write(&path, content)).unwrap();
        for check in [Installed::check_hashes, Installed::check_sizes] {
            let error = setup.open().and_then(|files| check(&files)).unwrap_err().to_string();
            assert!(error.contains(name) && error.contains("bowerbird models install"), "{error}");
        }
        setup.install(None).await.unwrap();
        setup.open().unwrap().check_sizes().unwrap();
    }
}

#[tokio::test]
async fn a_folder_is_searched_through_links_for_the_right_file() {
    let (setup, folder) = (Setup::new(&[]), TempDir::new().unwrap());
    let failure = async || setup.install(Some(folder.path())).await.unwrap_err().to_string();
    assert!(failure().await.contains("has no letters.txt; get it from http://"));
    write(folder.path().join("another/letters.txt"), &[0; 26]);
    assert!(failure().await.contains("another/letters.txt is not the expected file"));

    write(folder.path().join("blobs/71c4"), CONTENT);
    std::os::unix::fs::symlink("blobs/71c4", folder.path().join("letters.txt")).unwrap();
    std::os::unix::fs::symlink("..", folder.path().join("another/loop")).unwrap();
    assert_eq!(setup.install(Some(folder.path())).await.unwrap(), 0);
    assert_eq!(fs::read(folder.path().join("letters.txt")).unwrap(), CONTENT);
}
