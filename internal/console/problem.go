package console

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/model"
)

var problemPage = newPage[*pageError]("problem")

// pageError is an error in words for whoever is at the browser.
type pageError struct {
	Status  int
	Message string
}

func (e *pageError) Error() string { return e.Message }

var (
	errNoPage     = &pageError{http.StatusNotFound, "there is no such page"}
	errUnreadable = &pageError{http.StatusBadRequest, "the address or the form is malformed, or too long"}
	errOtherSite  = &pageError{http.StatusForbidden, "the form came from another site, so nothing was changed"}
	errStaleForm  = &pageError{http.StatusForbidden, "the form is not from this session, so nothing was changed; reload its page and try again"}
	errViewer     = &pageError{http.StatusForbidden, "a viewer can change nothing; this needs the role admin"}
)

// explain words an error, and logs one that is not the request's fault. It logs the route and never
// the path, which may be a dashboard's token.
func explain(logger *slog.Logger, r *http.Request, err error) *pageError {
	if worded, is := errors.AsType[*pageError](err); is {
		return worded
	}
	if refusal, refused := errors.AsType[*model.RefusalError](err); refused {
		return &pageError{adminapi.HTTPStatus(refusal), refusal.Message}
	}
	if !errors.Is(r.Context().Err(), context.Canceled) {
		logger.Error("a page could not be served", "route", r.Pattern, "error", err)
	}
	return &pageError{http.StatusServiceUnavailable, "the broker cannot show this just now; its log has the cause"}
}

func (e *pageError) write(w http.ResponseWriter, f frame) {
	f.Title = http.StatusText(e.Status)
	if problemPage.write(w, e.Status, f, e) != nil {
		http.Error(w, e.Message, e.Status)
	}
}

func (c *console) fail(w http.ResponseWriter, r request, err error) {
	explain(c.Logger, r.Request, err).write(w, c.frame(r, ""))
}
