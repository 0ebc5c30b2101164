//! What reaches MongoDB, seen through a proxy that counts commands and can cut them off.

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use bowerbird_people::{accounts, boards, pins::PinDetails, saves};
use bowerbird_sandbox::File;
use tokio::{
    io::{self, AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use crate::{accounts::upload, fixture::*, saves::user};

/// A store that reaches the fixture's database through the proxy, and how many more commands that lets through.
async fn behind_proxy(fixture: &Fixture) -> (Store, Arc<AtomicI64>) {
    let (listener, mut settings) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), fixture.settings.clone());
    let proxy = format!("mongodb://{}/?directConnection=true", listener.local_addr().unwrap());
    let server = std::mem::replace(&mut settings.mongo.as_mut().unwrap().url, proxy).replace("mongodb://", "");
    let allowed = Arc::new(AtomicI64::new(i64::MAX));
    let left = allowed.clone();
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(relay(client, TcpStream::connect(&server).await.unwrap(), left.clone()));
        }
    });
    (Store::open(&settings).await.unwrap(), allowed)
}

async fn relay(mut client: TcpStream, mut server: TcpStream, allowed: Arc<AtomicI64>) -> io::Result<()> {
    let ((mut requests, mut to_client), (mut replies, mut to_server)) = (client.split(), server.split());
    let forward = async {
        loop {
            let length = requests.read_u32_le().await?;
            let mut message = length.to_le_bytes().to_vec();
            message.resize(length as usize, 0);
            requests.read_exact(&mut message[4..]).await?;
            // The driver's handshakes and heartbeats go to the database `admin`.
            let is_ours = !message.windows(14).any(|bytes| bytes == b"$db\0\x06\0\0\0admin\0");
            if is_ours && allowed.fetch_sub(1, Ordering::SeqCst) <= 0 {
                return Ok(());
            }
            to_server.write_all(&message).await?;
        }
    };
    tokio::select! { cut = forward => cut, closed = io::copy(&mut replies, &mut to_client) => closed.map(drop) }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs mongod"]
async fn a_save_takes_five_and_an_upload_twelve_with_their_login() {
    let fixture = Fixture::mongo_and_files().await;
    let (store, allowed) = &behind_proxy(&fixture).await;
    let ann = &user(store, "ann").await;
    let (token, _) = accounts::add_key(store, ann, "", false).await.unwrap();
    let board = boards::add(store, ann, "Cats", false).await.unwrap();
    let trips = async |work: &mut (dyn Future<Output = ()> + Unpin)| {
        let before = allowed.load(Ordering::SeqCst);
        accounts::authenticate(store, &token).await.unwrap().unwrap();
        work.await;
        // What the write leaves for the background counts too.
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        before - allowed.load(Ordering::SeqCst)
    };
    let mut pin = Default::default();
    let labelled = |take, width| File::Labelled { meme: 0, take, width };
    for (name, picture) in [("first", labelled(1, 600)), ("alike", labelled(27, 600)), ("repost", labelled(1, 450))] {
        let details = PinDetails { tags: Some(vec![name.into()]), ..PinDetails::default() };
        let taken = trips(&mut Box::pin(async { pin = upload(store, ann, picture, details, name).await })).await;
        assert!((8..=12).contains(&taken), "{name}: {taken}");
    }
    assert!(store.read(posts::get(pin)).await.unwrap().unwrap().repost_of.is_some());
    assert_eq!(trips(&mut Box::pin(async { saves::save(store, ann, pin, Some(&board.id)).await.unwrap() })).await, 5);
    assert_eq!(trips(&mut Box::pin(async { saves::unsave(store, &ann.id, pin).await.unwrap() })).await, 5);
}

/// Without transactions, a write and its count are several commands, and a node can die after any of them.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs mongod"]
async fn counts_are_never_too_low_and_soon_exact_wherever_a_writer_dies() {
    let fixture = Fixture::mongo_and_files().await;
    let (store, ann) = (&fixture.store, &user(&fixture.store, "ann").await);
    let mut originals = Vec::new();
    for (write, commands) in ["save", "unsave", "repost"].into_iter().flat_map(|write| (0..5).map(move |n| (write, n)))
    {
        let name = format!("{write} {commands}");
        add(store, &name, 1, &[&name]).await;
        let mut copy = post(store, &format!("copy of {name}"), 2, &[&name]).post;
        copy.repost_of = Some(id(&name));
        if write == "unsave" {
            saves::save(store, ann, id(&name), None).await.unwrap();
        }
        originals.push((id(&name), copy.id));
        let (dying, allowed) = &behind_proxy(&fixture).await;
        allowed.store(commands, Ordering::SeqCst);
        match write {
            "save" => drop(saves::save(dying, ann, id(&name), None).await),
            "unsave" => drop(saves::unsave(dying, &ann.id, id(&name)).await),
            _ => drop(posts::insert(dying, vec![copy], 0).await),
        }
    }
    let surplus = async || {
        let (mut surplus, mut posts_there) = (0, 0);
        for (original, copy) in &originals {
            let reads = (posts::get(*original), saves::get(ann, *original), posts::get(*copy));
            let (post, save, copy) = store.read(reads).await.unwrap();
            let (post, saves, copies) = (post.unwrap(), u64::from(save.is_some()), u64::from(copy.is_some()));
            surplus += post.saves.checked_sub(saves).unwrap() + post.repost_count.checked_sub(copies).unwrap();
            posts_there += 1 + copies;
        }
        surplus + store.read(posts::source_counts()).await.unwrap()["main"].checked_sub(posts_there).unwrap()
    };
    assert!(surplus().await > 0);
    until("the counts are exact", async || {
        run_jobs(store, bowerbird_catalog::jobs()).await;
        surplus().await == 0 && posts::doubtful_counters(store).await.unwrap().is_empty()
    })
    .await;
}
