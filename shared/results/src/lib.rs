//! Recipes, and an inspection's result.

pub mod defect;
pub mod measurement;
pub mod recipe;
pub mod requirement;
pub mod thread;
pub mod verdict;
