//! Who may use the page: with a password whoever knows it, and without one this machine. Never another site's page.

use std::net::IpAddr;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow, ensure};
use argon2::{Argon2, PasswordHasher, PasswordVerifier};
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::*;
use pitchline_scan::manifest::hash;
use tokio::task::block_in_place;

use crate::Station;

const SHORTEST_PASSWORD: usize = 8;
const POLICY: &str =
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

pub fn hash_password(password: &str) -> Result<String> {
    ensure!(password.chars().count() >= SHORTEST_PASSWORD, "a password needs {SHORTEST_PASSWORD} characters or more");
    Ok(Argon2::default().hash_password(password.as_bytes()).map_err(|error| anyhow!("{error}"))?.to_string())
}

pub struct Guard {
    station: Arc<Station>,
    /// A quick hash of the last right password with its slow one, so that Argon2 does not run for every request.
    proven: Mutex<String>,
    /// Argon2 takes 19 MB, and guesses should be slow, so they go in turn.
    turn: tokio::sync::Mutex<()>,
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("unreadable"))
}

/// Another site can point its own name at 127.0.0.1, and its pages would then count as ours.
fn names_this_machine(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    })
}

/// Browsers say whose page sends a request. Other programs say nothing.
fn is_from_elsewhere(headers: &HeaderMap) -> bool {
    match (text(headers, "sec-fetch-site"), text(headers, "origin")) {
        (Some(site), _) => site != "same-origin",
        (None, Some(origin)) => origin.split_once("://").is_none_or(|(_, host)| Some(host) != text(headers, "host")),
        (None, None) => false,
    }
}

impl Guard {
    pub fn new(station: Arc<Station>) -> Self {
        Self { station, proven: Mutex::default(), turn: tokio::sync::Mutex::default() }
    }

    async fn knows_password(&self, headers: &HeaderMap, stored: &str) -> Option<()> {
        let login = BASE64_STANDARD.decode(text(headers, "authorization")?.strip_prefix("Basic ")?).ok()?;
        let password = login.splitn(2, |&byte| byte == b':').nth(1)?;
        let proof = hash(&[stored.as_bytes(), password].concat());
        if *self.proven.lock().unwrap_or_else(PoisonError::into_inner) != proof {
            let _turn = self.turn.lock().await;
            block_in_place(|| Argon2::default().verify_password(password, stored)).ok()?;
            *self.proven.lock().unwrap_or_else(PoisonError::into_inner) = proof;
        }
        Some(())
    }
}

pub async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let (headers, forbidden) =
        (request.headers().clone(), |why: &'static str| (StatusCode::FORBIDDEN, why).into_response());
    if request.method() != Method::GET && is_from_elsewhere(&headers) {
        return forbidden("another site's page may change nothing here");
    }
    match block_in_place(|| guard.station.store.password()) {
        Ok(None) if text(&headers, "host").is_some_and(names_this_machine) => {}
        Ok(None) => return forbidden("no password is set, so the station answers only to localhost"),
        Ok(Some(stored)) if guard.knows_password(&headers, &stored).await.is_some() => {}
        Ok(Some(_)) => {
            let challenge = [(header::WWW_AUTHENTICATE, r#"Basic realm="Pitchline", charset="UTF-8""#)];
            return (StatusCode::UNAUTHORIZED, challenge, "give the station's password, with any user name")
                .into_response();
        }
        Err(error) => return (StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}")).into_response(),
    }
    let mut response = next.run(request).await;
    let rules = [
        ("content-security-policy", POLICY),
        ("x-content-type-options", "nosniff"),
        ("cross-origin-resource-policy", "same-origin"),
        ("cache-control", "no-store"),
    ];
    for (name, value) in rules {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
