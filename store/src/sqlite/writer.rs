//! The one connection that writes. The writes that gather during a commit share the next, and so its sync.

use std::{
    any::Any,
    sync::{Arc, Mutex, PoisonError},
};

use rusqlite::{Connection, TransactionBehavior};
use tokio::sync::oneshot;

use crate::{Result, StoreError};

type Output = Result<Box<dyn Any + Send>>;

struct Write {
    work: Box<dyn Fn(&Connection) -> Output + Send>,
    reply: oneshot::Sender<Output>,
}

pub(super) struct Writer {
    connection: Mutex<Connection>,
    waiting: Mutex<Vec<Write>>,
}

impl Writer {
    pub(super) fn new(connection: Connection) -> Arc<Self> {
        Arc::new(Self { connection: connection.into(), waiting: Mutex::default() })
    }

    /// Runs `work` whole or not at all, and returns once it is durable.
    pub(super) async fn write<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl Fn(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, output) = oneshot::channel();
        self.enqueue(Write { work: Box::new(move |db| Ok(Box::new(work(db)?))), reply });
        let output = output.await.map_err(|_| StoreError::Unavailable("a write was cut short".into()))??;
        Ok(*output.downcast().expect("the work's own output"))
    }

    fn enqueue(self: &Arc<Self>, write: Write) {
        let mut waiting = self.waiting.lock().expect("no panic while locked");
        waiting.push(write);
        if waiting.len() == 1 {
            let writer = self.clone();
            tokio::task::spawn_blocking(move || writer.commit_waiting());
        }
    }

    fn commit_waiting(&self) {
        // A panic has rolled its transaction back.
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let mut writes = std::mem::take(&mut *self.waiting.lock().expect("no panic while locked"));
        writes.retain(|write| !write.reply.is_closed());
        match commit(&mut connection, &mut writes) {
            Ok(outputs) => writes.into_iter().zip(outputs).for_each(|(write, output)| drop(write.reply.send(output))),
            Err(error) => writes.into_iter().for_each(|write| drop(write.reply.send(Err(error.clone())))),
        }
    }
}

/// A write that fails is answered and taken out, and the others start again. Savepoints would copy every page.
fn commit(connection: &mut Connection, writes: &mut Vec<Write>) -> Result<Vec<Output>> {
    'again: loop {
        let (transaction, mut outputs) =
            (connection.transaction_with_behavior(TransactionBehavior::Immediate)?, Vec::new());
        while let Some(write) = writes.get(outputs.len()) {
            let output = (write.work)(&transaction);
            if output.is_err() {
                writes.remove(outputs.len()).reply.send(output).ok();
                continue 'again;
            }
            outputs.push(output);
        }
        transaction.commit()?;
        return Ok(outputs);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::{FutureExt, future::join_all};

    use super::*;

    #[tokio::test]
    async fn a_failed_or_abandoned_write_leaves_nothing_and_spares_those_beside_it() {
        let writer = Writer::new(Connection::open_in_memory().unwrap());
        let run = |sql: &'static str| Box::pin(writer.write(move |db| Ok(db.execute_batch(sql)?)));
        run("CREATE TABLE t (x)").await.unwrap();
        let mut writes =
            ["INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (20); nonsense", "INSERT INTO t VALUES (300)"].map(run);
        {
            let _committing = writer.connection.lock().unwrap();
            writes.iter_mut().for_each(|write| assert!(write.now_or_never().is_none()));
            assert!(run("INSERT INTO t VALUES (4000)").now_or_never().is_none());
        }
        assert_eq!(join_all(writes).await.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, false, true]);
        let sum = writer.write(|db| Ok(db.query_row("SELECT sum(x) FROM t", (), |row| row.get::<_, i64>(0))?));
        assert_eq!(sum.await.unwrap(), 301);
    }
}
