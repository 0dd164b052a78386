package model

// Reason is a code for why a request was refused, a step waits or failed, or a condition has its
// status. Code, metrics and tests decide on it, and never on a message. The values are public.
type Reason string
