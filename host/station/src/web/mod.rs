//! The station's pages and its JSON API. maud escapes all text, and the pages load nothing from elsewhere.

mod api;
mod changes;
mod downloads;
mod fields;
mod guard;
mod orders;
mod pages;
mod recipe_form;
mod server;

use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
pub use guard::Passwords;
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use crate::Station;

type Shared = State<Arc<Station>>;
type Who = axum::Extension<guard::Person>;

pub async fn serve(station: Arc<Station>, listener: TcpListener, tls: Option<TlsAcceptor>) -> Result<()> {
    let style = [pitchline_reports::STYLE, include_str!("static/station.css")].concat();
    let script = |text: &'static str| get(([(CONTENT_TYPE, "text/javascript")], text));
    let routes = Router::new()
        .merge(pages::routes())
        .route("/station.css", get(([(CONTENT_TYPE, "text/css")], style)))
        .route("/station.js", script(include_str!("static/station.js")))
        .route("/view.js", script(include_str!("static/view.js")))
        .route("/three.min.js", script(include_str!("static/three.min.js")))
        .route("/api/rigs", get(api::rigs))
        .route("/api/rigs/{rig}/scan", post(orders::order_scan))
        .route("/api/rigs/{rig}/job", post(changes::change_job))
        .route("/api/orders/{order}", get(orders::verdict))
        .route("/api/jobs", post(changes::assign))
        .route("/api/scans", get(api::search))
        .route("/api/scans.csv", get(downloads::csv))
        .route("/api/scans.dfq", get(downloads::dfq))
        .route("/api/scans/{scan}", get(api::scan))
        .route("/api/scans/{scan}/inspect", post(changes::inspect_again))
        .route("/api/scans/{scan}/certificate.pdf", get(downloads::scan_certificate))
        .route("/api/results/{result}/settle", post(changes::decide))
        .route("/api/results/{result}/cloud", get(api::cloud))
        .route("/api/files", post(changes::add_file))
        .route("/api/charts", get(api::charts))
        .route("/api/summary", get(api::summary))
        .route("/api/parts", get(api::parts).post(changes::revise))
        .route("/api/parts/teach", post(changes::teach))
        .route("/api/part", get(api::part))
        .route("/api/part.pdf", get(downloads::process_report))
        .route("/api/lots", get(api::lots).post(changes::plan_lot))
        .route("/api/lot", get(api::lot))
        .route("/api/lot.pdf", get(downloads::lot_certificate))
        .route("/api/studies", post(changes::add_study))
        .route("/api/studies/{study}", get(api::study))
        .route("/api/studies/{study}/discard", post(changes::discard_reading))
        .route("/api/studies/{study}/report.pdf", get(downloads::study_report))
        .route("/api/log", get(api::log))
        .layer(from_fn_with_state(station.clone(), guard::check))
        .with_state(station);
    server::serve(routes, listener, tls).await
}

fn refusal(error: anyhow::Error) -> (StatusCode, String) {
    let status = match () {
        () if error.is::<guard::Forbidden>() => StatusCode::FORBIDDEN,
        () if error.is::<rusqlite::Error>() || error.is::<std::io::Error>() => StatusCode::INTERNAL_SERVER_ERROR,
        () => StatusCode::BAD_REQUEST,
    };
    // Any other refusal is the asker's to mend, and they are told why.
    let level = if status.is_server_error() { log::Level::Error } else { log::Level::Debug };
    log::log!(level, "A web request was refused: {error:#}");
    (status, format!("{error:#}"))
}

/// Runs blocking work. An error becomes plain text that names its cause.
fn answer<T: IntoResponse>(work: impl FnOnce() -> Result<T>) -> Response {
    tokio::task::block_in_place(work).map_err(refusal).into_response()
}

/// For a path segment or a query value.
fn encoded(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC).to_string()
}
