package runner

// HeldFile lies beside the certificates of a runner that is a child process. A manager that has taken the
// process over holds a shared lock on it, which ends with that manager, however it ends.
const HeldFile = "held"
