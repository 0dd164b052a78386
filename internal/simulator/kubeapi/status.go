package kubeapi

import (
	"encoding/json"
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WriteError answers with a Kubernetes Status: the one that err carries, or else a 500.
func WriteError(w http.ResponseWriter, err error) {
	code, data := encodeStatus(err)
	writeJSON(w, code, data)
}

func encodeStatus(err error) (code int, data []byte) {
	failure, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		failure = apierrors.NewInternalError(err)
	}
	status := failure.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	data, _ = json.Marshal(status) // it holds only strings and numbers
	return int(status.Code), data
}

func writeJSON(w http.ResponseWriter, code int, data []byte) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(code)
	_, _ = w.Write(data) // the client may have left
}
