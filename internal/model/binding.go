package model

// Grant is the access that a binding gives. Its JSON is that of a binding's parameters.
type Grant struct {
	Role string `json:"role"`
	// Namespace is empty for the whole cluster.
	Namespace string `json:"namespace,omitempty"`
	Seconds   int32  `json:"expiration_seconds"`
}
