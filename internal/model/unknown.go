package model

import (
	"encoding/json"
	"maps"
)

// UnknownFields remembers the stored JSON of each column that has fields which only a newer release
// knows. Storage writes those fields back, so a replica loses nothing during a rolling upgrade.
type UnknownFields struct{ columns map[string]json.RawMessage }

// KeepStoredJSON remembers a column's JSON as it was read.
func (u *UnknownFields) KeepStoredJSON(column string, stored json.RawMessage) {
	columns := map[string]json.RawMessage{}
	maps.Copy(columns, u.columns)
	columns[column] = stored
	u.columns = columns
}

// StoredJSON returns what KeepStoredJSON was given for a column, or nil.
func (u *UnknownFields) StoredJSON(column string) json.RawMessage { return u.columns[column] }

// inheritUnknownFields carries the unknown fields of an instance's Config into the operation's Desired.
func (o *Operation) inheritUnknownFields(from *Instance) {
	spec, context := from.StoredJSON("spec"), from.StoredJSON("context")
	if spec == nil && context == nil {
		return
	}
	desired, _ := json.Marshal(struct { // it cannot fail, since both were read as JSON
		Spec    json.RawMessage `json:"spec,omitempty"`
		Context json.RawMessage `json:"context,omitempty"`
	}{spec, context})
	o.KeepStoredJSON("desired", desired)
}
