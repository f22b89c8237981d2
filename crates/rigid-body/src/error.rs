//! Why a robot's description can't be used.

/// Why a robot's description can't be used. Each message says what to do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum UrdfError {
    #[error("this is not a URDF: {problem}")]
    Malformed { problem: String },
    #[error("the URDF is past the limit of {limit} {what}")]
    TooLarge { what: &'static str, limit: usize },
    #[error("this is a xacro file: expand it first, with `xacro robot.xacro > robot.urdf`")]
    Xacro,
    #[error(
        "joint `{joint}` is {kind}, and only revolute, continuous, prismatic and fixed joints are \
         supported: make it fixed if it doesn't move, or else replace it by a row of those"
    )]
    Floating { joint: String, kind: &'static str },
    #[error(
        "joint `{joint}` mimics `{leader}`: make it fixed if it hardly moves, as a gripper's finger \
         does, or else remove its <mimic> and log it as a joint of its own"
    )]
    Mimic { joint: String, leader: String },
    #[error(
        "joint `{joint}` closes a chain at link `{link}`, and only trees are supported: remove the \
         joint, and add the mass of the links that it carries to their neighbours"
    )]
    ClosedChain { joint: String, link: String },
    #[error(
        "links `{first}` and `{second}` both have no parent: check the names in <parent> and \
         <child>, or join the two by a fixed joint"
    )]
    TwoBases { first: String, second: String },
    #[error("two {what}s are called `{name}`: rename one")]
    SameName { what: &'static str, name: String },
    #[error(
        "the URDF has no joint that moves: give one the type revolute, continuous or prismatic"
    )]
    NoJoints,
    #[error("joint `{joint}`: {problem}")]
    Joint { joint: String, problem: &'static str },
}
