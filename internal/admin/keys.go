package admin

import "net/http"

// Rotation is the result of re-encrypting. While More is set, the call is to be made again.
type Rotation struct {
	Key     string `json:"key"`
	Rotated int    `json:"rotated"`
	More    bool   `json:"more"`
}

func (a *API) rotateKeys(r *http.Request) (rotation Rotation, err error) {
	rotation.Key = a.Service.Keys.Current()
	rotation.Rotated, rotation.More, err = a.Service.RotateKeys(r.Context())
	return rotation, err
}
