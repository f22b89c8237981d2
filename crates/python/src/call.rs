//! What every call needs: exceptions, the GIL's release, and a way to be stopped.

use std::io;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use numpy::{AsSliceError, PyArray1, PyReadonlyArrayDyn};
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use rhogap::Error;

pyo3::create_exception!(
    rhogap,
    RefusedError,
    PyValueError,
    "The data is well formed, but can't support a model. The message says what would help."
);

/// An aligned array in C order. The Python half converts any other.
pub(crate) type Floats<'py> = PyReadonlyArrayDyn<'py, f64>;

/// An answer's values, which the Python half shapes.
pub(crate) type Flat<'py> = Bound<'py, PyArray1<f64>>;

pub(crate) type Outcome<T> = Result<T, Failure>;

/// The exception for any of the libraries' errors.
pub(crate) struct Failure(PyErr);

impl Failure {
    pub(crate) fn value(message: impl ToString) -> Self {
        Self(PyValueError::new_err(message.to_string()))
    }

    /// For a file that Python has just opened, so that any fault is in its contents.
    pub(crate) fn contents(error: Error) -> Self {
        if matches!(error, Error::File { .. }) { Self::value(error) } else { error.into() }
    }

    fn io(path: &Path, cause: &io::Error) -> Self {
        Self(io::Error::new(cause.kind(), format!("{}: {cause}", path.display())).into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match &error {
            Error::Refused(_) => Self(RefusedError::new_err(error.to_string())),
            Error::File { .. } => Self(PyOSError::new_err(error.to_string())),
            Error::Read(logs::ReadError::Io { path, cause })
            | Error::Ldm(ldm::Error::Io { path, source: cause }) => Self::io(path, cause),
            Error::Setting { name: "reference_file", problem } => {
                Self::value(format!("reference: {problem}"))
            }
            _ => Self::value(error),
        }
    }
}

macro_rules! convert {
    ($($source:ty => $convert:expr),* $(,)?) => {$(
        impl From<$source> for Failure {
            fn from(error: $source) -> Self {
                $convert(error)
            }
        }
    )*};
}

convert! {
    PyErr => Self,
    AsSliceError => Self::value,
    fill_distance::Error => Self::value,
    ldm::Refusal => |refusal: ldm::Refusal| Self(RefusedError::new_err(refusal.to_string())),
    serde_json::Error => Self::value,
    regression::Error => |error| Error::from(error).into(),
    gp_core::GpError => |error| Error::from(error).into(),
    flc_controller::ControlError => |error| Error::from(error).into(),
    ldm::Error => |error| Error::Ldm(error).into(),
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

/// Set on Ctrl-C, and seen by work that reports its progress.
#[pyclass(frozen)]
#[derive(Default)]
pub(crate) struct Stop(AtomicBool);

#[pymethods]
impl Stop {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Stop {
    pub(crate) fn progress(&self) -> impl Fn(f64) -> ControlFlow<()> + Sync {
        |_| match self.0.load(Ordering::Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }
}

/// Which threads parallel work runs on.
enum Pool {
    Global,
    /// A forked process has rayon's global pool without its threads, and would wait on it for ever.
    Lost,
    Own(&'static ThreadPool),
}

static POOL: Mutex<Pool> = Mutex::new(Pool::Global);

#[pyfunction]
pub(crate) fn after_fork() -> Outcome<()> {
    *lock(&POOL)? = Pool::Lost;
    Ok(())
}

fn own_pool(_: Python) -> Outcome<Option<&'static ThreadPool>> {
    let mut pool = lock(&POOL)?;
    if let Pool::Lost = *pool {
        let built = ThreadPoolBuilder::new().build();
        // It is never dropped, since in a later fork that would wait for threads that are gone.
        *pool = Pool::Own(Box::leak(Box::new(
            built.map_err(|cause| PyOSError::new_err(cause.to_string()))?,
        )));
    }
    Ok(if let Pool::Own(pool) = *pool { Some(pool) } else { None })
}

fn within<T: Send>(
    pool: Option<&ThreadPool>,
    work: impl FnOnce() -> Outcome<T> + Send,
) -> Outcome<T> {
    guarded(|| match pool {
        Some(pool) => pool.install(work),
        None => work(),
    })
}

/// Runs work that may be long, or use threads, without the GIL. It must take no [`lock`].
pub(crate) fn released<T: Send>(
    py: Python,
    work: impl FnOnce() -> Outcome<T> + Send,
) -> Outcome<T> {
    let pool = own_pool(py)?;
    py.detach(|| within(pool, work))
}

/// Runs work that may use threads, and keeps the GIL, so that no fork sees it half done.
pub(crate) fn undivided<T: Send>(
    py: Python,
    work: impl FnOnce() -> Outcome<T> + Send,
) -> Outcome<T> {
    within(own_pool(py)?, work)
}

/// Turns a panic into a `RuntimeError`, since `except Exception` misses PyO3's own.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(bug()))
}

/// Call this only while holding the GIL. A fork holds it too, so no child inherits a lock that is taken.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> Outcome<MutexGuard<'_, T>> {
    mutex.lock().map_err(|_| bug())
}

fn bug() -> Failure {
    Failure(PyRuntimeError::new_err("a bug in rhogap: standard error has the details"))
}
