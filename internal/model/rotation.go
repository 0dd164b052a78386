package model

// KeyEpoch dates a cluster's certificate authority and its signing key for tokens. Each is the start of the
// rotation that made it, in Unix seconds by Gardener's clock, or zero for the cluster's first.
type KeyEpoch struct {
	CA         int64 `json:"ca,omitempty"`
	SigningKey int64 `json:"signing_key,omitempty"`
}

// Predates reports whether either key is older than in other.
func (e KeyEpoch) Predates(other KeyEpoch) bool {
	return e.CA < other.CA || e.SigningKey < other.SigningKey
}

// ReliesOnKeysBefore reports whether the binding's credentials stop working once the keys before an epoch
// are dropped.
func (b *Binding) ReliesOnKeysBefore(oldestValid KeyEpoch) bool {
	if b.Grant.Keys != nil {
		return b.Grant.Keys.Predates(oldestValid)
	}
	return KeyEpoch{CA: b.CreatedAt.Unix(), SigningKey: b.CreatedAt.Unix()}.Predates(oldestValid)
}

// KubeconfigRotated records the state of Gardener's rotations in which the Secret's kubeconfig was issued.
func (i *Instance) KubeconfigRotated(state string) { i.Status.Details.KubeconfigRotation = state }

// KeysDropped records that no live binding relies on the keys before an epoch.
func (i *Instance) KeysDropped(oldestValid KeyEpoch) { i.Status.Details.OldestValidKeys = oldestValid }
