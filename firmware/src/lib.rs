//! The rig, written against embedded-hal and a camera trait, with the Raspberry Pi's drivers below it.
//!
//! ```text
//! button, socket, host -> service -> cycle, calibrate, doctor -> machine -> pi, or the twin
//!                            \-> spool -> host_client -> host
//! ```

pub mod calibrate;
pub mod certificate;
pub mod config;
pub mod cycle;
pub mod doctor;
pub mod focus;
pub mod host_client;
pub mod jobs;
pub mod machine;
mod marking;
#[cfg(any(test, feature = "pi"))]
mod monochrome;
#[cfg(feature = "pi")]
pub mod pi;
pub mod progress;
pub mod ribbon;
mod saved;
#[cfg(unix)]
pub mod service;
#[cfg(unix)]
pub mod spool;
mod survey;
#[cfg(any(test, feature = "pi"))]
mod yuyv;
