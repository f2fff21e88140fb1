//! Framing: each message is its length as a little-endian u32, then its postcard bytes.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::PATIENCE;

const LARGEST_MESSAGE_BYTES: usize = 64 << 20;
const CUT: &str = "the connection was cut";
const SILENT: &str = "the other side stopped answering";

pub struct Wire(TcpStream);

impl Wire {
    pub fn new(stream: TcpStream) -> Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self(stream))
    }

    pub async fn send(&mut self, message: &impl Serialize) -> Result<()> {
        let mut bytes = postcard::to_extend(message, vec![0; 4])?;
        let length = bytes.len() - 4;
        check_length(length)?;
        bytes[..4].copy_from_slice(&(length as u32).to_le_bytes());
        timeout(PATIENCE, self.0.write_all(&bytes)).await.context(SILENT)?.context(CUT)
    }

    pub async fn receive<T: DeserializeOwned>(&mut self, patience: Duration) -> Result<T> {
        let read = async {
            let length = self.0.read_u32_le().await.context(CUT)? as usize;
            check_length(length)?;
            let mut bytes = vec![0; length];
            self.0.read_exact(&mut bytes).await.context(CUT)?;
            postcard::from_bytes(&bytes).context("the other side sent something that is not a Pitchline message")
        };
        timeout(patience, read).await.context(SILENT)?
    }
}

fn check_length(length: usize) -> Result<()> {
    ensure!(length <= LARGEST_MESSAGE_BYTES, "a message of {length} bytes is larger than the limit of 64 MiB");
    Ok(())
}
