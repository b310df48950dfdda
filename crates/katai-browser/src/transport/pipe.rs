//! DevTools over the pipe that Chrome inherits. Unlike a port, no other user of the machine can reach it.

use std::io::{self, PipeReader, PipeWriter};
use std::pin::Pin;

use futures::stream::BoxStream;
use futures::{Sink, sink, stream};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe::{Receiver, Sender};

use super::connection::Connection;
use super::{Events, Transport};

const END: u8 = 0;

pub struct Pipe {
    pub(super) to_chrome: Pin<Box<dyn Sink<String, Error = io::Error> + Send>>,
    pub(super) from_chrome: BoxStream<'static, Vec<u8>>,
}

impl Pipe {
    pub fn new(writer: PipeWriter, reader: PipeReader) -> io::Result<Self> {
        let to_chrome =
            sink::unfold(Sender::from_owned_fd(writer.into())?, |mut writer, mut message: String| async move {
                message.push(END.into());
                writer.write_all(message.as_bytes()).await.map(|()| writer)
            });
        let messages = BufReader::with_capacity(1 << 16, Receiver::from_owned_fd(reader.into())?).split(END);
        let from_chrome =
            stream::unfold(
                messages,
                |mut messages| async move { Some((messages.next_segment().await.ok()??, messages)) },
            );
        Ok(Self { to_chrome: Box::pin(to_chrome), from_chrome: Box::pin(from_chrome) })
    }

    pub fn connect(self) -> (impl Transport, Events) {
        Connection::over(self.to_chrome, self.from_chrome)
    }
}
