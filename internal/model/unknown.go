package model

import (
	"encoding/json"
	"maps"
)

// UnknownFields remembers the stored JSON of each column that has fields which only a newer release
// knows. Storage writes those fields back, so a replica loses nothing during a rolling upgrade.
type UnknownFields struct{ columns map[string]json.RawMessage }

// KeepStoredJSON remembers a column's JSON as it was read. Nil forgets it.
func (u *UnknownFields) KeepStoredJSON(column string, stored json.RawMessage) {
	if stored == nil && u.columns[column] == nil {
		return
	}
	columns := map[string]json.RawMessage{}
	maps.Copy(columns, u.columns)
	columns[column] = stored
	u.columns = columns
}

// StoredJSON returns what KeepStoredJSON was given for a column, or nil.
func (u *UnknownFields) StoredJSON(column string) json.RawMessage { return u.columns[column] }

// storedConfig is the parts of a Config that can have unknown fields. Each is a column of an instance.
type storedConfig struct {
	Spec    json.RawMessage `json:"spec,omitempty"`
	Context json.RawMessage `json:"context,omitempty"`
}

// inheritUnknownFields carries the unknown fields of an instance's Config into the operation's Desired.
func (o *Operation) inheritUnknownFields(from *Instance) {
	config := storedConfig{Spec: from.StoredJSON("spec"), Context: from.StoredJSON("context")}
	if config.Spec == nil && config.Context == nil {
		return
	}
	desired, _ := json.Marshal(config) // it cannot fail, since both were read as JSON
	o.KeepStoredJSON("desired", desired)
}

// adoptUnknownFields carries them back, when the operation's Desired becomes the instance's Config.
func (i *Instance) adoptUnknownFields(from *Operation) {
	var config storedConfig
	_ = json.Unmarshal(from.StoredJSON("desired"), &config) // it fails only if there are no unknown fields
	i.KeepStoredJSON("spec", config.Spec)
	i.KeepStoredJSON("context", config.Context)
}
