package fleet

import (
	"context"

	"github.com/trellis-broker/trellis/internal/model"
)

// Rotation is the result of re-encrypting. While More is set, the call is to be made again.
type Rotation struct {
	Key     string `json:"key"`
	Rotated int    `json:"rotated"`
	More    bool   `json:"more"`
}

// RotateKeys re-encrypts a batch of stored credentials under the first key.
func (d *Service) RotateKeys(ctx context.Context, by model.Caller) (rotation Rotation, err error) {
	rotation.Key = d.Lifecycle.Keys.Current()
	rotation.Rotated, rotation.More, err = d.Lifecycle.RotateKeys(ctx, by)
	return rotation, err
}
