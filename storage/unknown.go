package storage

import (
	"bytes"
	"encoding/json"
	"slices"
)

type (
	jsonObject map[string]json.RawMessage
	jsonArray  []json.RawMessage
)

// restoreUnknown adds to changed the fields that are in stored but not in read, which is stored after a round
// trip through this release's types. A field is dropped only if the object that holds it has been removed.
func restoreUnknown(stored, read, changed json.RawMessage) (json.RawMessage, error) {
	if objects, ok := decodeAll[jsonObject](stored, read, changed); ok {
		return restoreInObject(objects[0], objects[1], objects[2])
	}
	if arrays, ok := decodeAll[jsonArray](stored, read, changed); ok {
		return restoreInArray(arrays[0], arrays[1], arrays[2])
	}
	return changed, nil
}

// decodeAll reports whether all the documents are of one kind, and not null.
func decodeAll[T jsonObject | jsonArray](documents ...json.RawMessage) ([]T, bool) {
	decoded := make([]T, len(documents))
	for i, document := range documents {
		if json.Unmarshal(document, &decoded[i]) != nil || decoded[i] == nil {
			return nil, false
		}
	}
	return decoded, true
}

func restoreInObject(stored, read, changed jsonObject) (_ json.RawMessage, err error) {
	for key, value := range stored {
		switch {
		case read[key] == nil && changed[key] == nil:
			changed[key] = value
		case changed[key] != nil:
			changed[key], err = restoreUnknown(value, read[key], changed[key])
			if err != nil {
				return nil, err
			}
		}
	}
	return json.Marshal(changed)
}

func restoreInArray(stored, read, changed jsonArray) (_ json.RawMessage, err error) {
	for i, entry := range changed {
		at := i
		if at >= len(read) || !sameEntry(read[at], entry) {
			at = slices.IndexFunc(read, func(other json.RawMessage) bool { return sameEntry(other, entry) })
		}
		if at < 0 {
			continue
		}
		changed[i], err = restoreUnknown(stored[at], read[at], entry)
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(changed)
}

// entryKey holds the fields that identify an entry in one of the model's lists.
type entryKey struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	Key       string `json:"key"`
	IssuerURL string `json:"issuer_url"`
}

// sameEntry reports whether two entries of a list have the same key or, if they have none, the same content.
func sameEntry(a, b json.RawMessage) bool {
	var keyA, keyB entryKey
	if json.Unmarshal(a, &keyA) != nil || json.Unmarshal(b, &keyB) != nil || keyA == (entryKey{}) {
		return bytes.Equal(a, b)
	}
	return keyA == keyB
}
