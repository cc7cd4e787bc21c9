//! Whose token a request has.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Agent,
    Approver,
}
