//! `atelier hook`. It writes one small file and leaves, and a courier in the background does the sending.

use std::{
    env, io,
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::Result;
use clap::Parser;

use super::harness::Harness;
use crate::{
    agent::{Home, spool::Spool},
    system,
};

#[derive(Parser)]
pub struct Hook {
    harness: Harness,
    /// The folder that `atelier connect` made.
    #[arg(long, value_name = "DIR")]
    home: PathBuf,
    #[arg(long, hide = true)]
    courier: bool,
}

impl Hook {
    /// It cannot fail, since a harness takes some exit codes, and any output, for an instruction.
    pub fn main() {
        match Self::try_parse_from(env::args_os().skip(1)) {
            Ok(hook) => hook.run(),
            Err(error) => drop(error.print()),
        }
    }

    fn run(self) {
        let spool = Spool::of(Home { path: self.home.clone() });
        let outcome = if self.courier { deliver(&spool) } else { record(self.harness, &spool) };
        if let Err(error) = outcome {
            spool.note(Some(format!("A hook's payload was dropped. {error}")));
        }
    }
}

fn record(harness: Harness, spool: &Spool) -> Result<()> {
    let (now_us, payload) = (system::now_us(), io::read_to_string(io::stdin())?);
    let Some(observation) = atelier_telemetry::read_hook(payload.as_bytes(), harness.reporter(), now_us)?
    else {
        return Ok(());
    };
    spool.add(&observation)?;
    if spool.courier().is_some() {
        let mut courier = Command::new(env::current_exe()?);
        courier.args(env::args_os().skip(1)).arg("--courier").process_group(0);
        courier.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    }
    Ok(())
}

fn deliver(spool: &Spool) -> Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(spool.deliver());
    Ok(())
}
