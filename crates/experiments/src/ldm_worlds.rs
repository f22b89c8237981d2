//! The simulated plants on which learned LDMs are tried, each with the pilot that makes its data.

mod car;
mod cart_pole;
mod glucose;
#[cfg(feature = "hopper")]
pub(crate) mod hopper;
mod lander;
#[cfg(feature = "hopper")]
mod poles;
mod quadrotor;
mod world;

pub(crate) use car::Car;
pub(crate) use cart_pole::CartPole;
pub(crate) use glucose::AfterMeal;
pub(crate) use lander::Landing;
#[cfg(feature = "hopper")]
pub(crate) use poles::{DoublePendulum, SinglePendulum};
pub(crate) use quadrotor::Quadrotor;
pub(crate) use world::{Filtered, Planned, record};
