package adminapi

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/trellis-broker/trellis/internal/doctor"
	"github.com/trellis-broker/trellis/internal/fleet"
)

// Client calls the admin API. Its methods are those of fleet.Desk.
type Client struct {
	URL   string
	Token string
}

// StatusError is the broker's refusal of a call. Status is zero if the broker did not answer.
type StatusError struct {
	Status      int
	Description string
}

func (e *StatusError) Error() string { return e.Description }

func (c Client) Fleet(ctx context.Context) (fleet.Fleet, error) {
	return get[fleet.Fleet](ctx, c, "/v1/fleet")
}

func (c Client) Runtimes(ctx context.Context, query fleet.RuntimeQuery) (fleet.RuntimeList, error) {
	return get[fleet.RuntimeList](ctx, c, "/v1/runtimes"+runtimeQuery(&query).String())
}

// AllRuntimes is Runtimes, following the pages.
func (c Client) AllRuntimes(ctx context.Context, query fleet.RuntimeQuery) ([]fleet.Runtime, error) {
	all := []fleet.Runtime{}
	for query.Paging = (fleet.Paging{Limit: fleet.MaxPageSize}); ; {
		page, err := c.Runtimes(ctx, query)
		all, query.Cursor = append(all, page.Runtimes...), page.NextCursor
		if err != nil || query.Cursor == "" {
			return all, err
		}
	}
}

func (c Client) Runtime(ctx context.Context, id string) (fleet.RuntimeStatus, error) {
	return get[fleet.RuntimeStatus](ctx, c, path("runtimes", id))
}

func (c Client) Kubeconfig(ctx context.Context, id string, request fleet.KubeconfigRequest) (fleet.Kubeconfig, error) {
	return post[fleet.Kubeconfig](ctx, c, path("runtimes", id)+"/kubeconfig", request)
}

func (c Client) Renew(ctx context.Context, id string) (fleet.Renewal, error) {
	return post[fleet.Renewal](ctx, c, path("runtimes", id)+"/renew", nothing{})
}

func (c Client) Repair(ctx context.Context, id string) (fleet.Repair, error) {
	return post[fleet.Repair](ctx, c, path("runtimes", id)+"/repair", nothing{})
}

func (c Client) Migrate(ctx context.Context, id, seed string) (fleet.Operation, error) {
	return post[fleet.Operation](ctx, c, path("runtimes", id)+"/migrate", fleet.Migration{Seed: seed})
}

func (c Client) PreviewProvision(ctx context.Context, request fleet.PreviewRequest) (fleet.Preview, error) {
	return post[fleet.Preview](ctx, c, "/v1/preview", request)
}

func (c Client) PreviewUpdate(ctx context.Context, id string, request fleet.PreviewRequest) (fleet.Preview, error) {
	return post[fleet.Preview](ctx, c, path("runtimes", id)+"/preview", request)
}

func (c Client) Operations(ctx context.Context, query fleet.OperationQuery) (fleet.OperationList, error) {
	return get[fleet.OperationList](ctx, c, "/v1/operations"+operationQuery(&query).String())
}

func (c Client) Operation(ctx context.Context, id string) (fleet.Operation, error) {
	return get[fleet.Operation](ctx, c, path("operations", id))
}

func (c Client) Retry(ctx context.Context, id string) (fleet.Operation, error) {
	return post[fleet.Operation](ctx, c, path("operations", id)+"/retry", nothing{})
}

func (c Client) Cancel(ctx context.Context, id, reason string) (fleet.Cancellation, error) {
	return post[fleet.Cancellation](ctx, c, path("operations", id)+"/cancel", Reason{reason})
}

func (c Client) Work(ctx context.Context) (fleet.Work, error) {
	return get[fleet.Work](ctx, c, "/v1/work")
}

func (c Client) Pause(ctx context.Context, reason string) (fleet.Work, error) {
	return post[fleet.Work](ctx, c, "/v1/work/pause", Reason{reason})
}

func (c Client) Resume(ctx context.Context) (fleet.Work, error) {
	return post[fleet.Work](ctx, c, "/v1/work/resume", nothing{})
}

func (c Client) Events(ctx context.Context, query fleet.EventQuery) (fleet.EventList, error) {
	return get[fleet.EventList](ctx, c, "/v1/events"+eventQuery(&query).String())
}

func (c Client) Drift(ctx context.Context) (fleet.DriftReport, error) {
	return call[fleet.DriftReport](ctx, c, slowPatience, http.MethodGet, "/v1/drift", nil)
}

func (c Client) Doctor(ctx context.Context) (doctor.Report, error) {
	return get[doctor.Report](ctx, c, "/v1/doctor")
}

// RotateKeys has the broker re-encrypt until nothing is left under another key than its first.
func (c Client) RotateKeys(ctx context.Context) (total fleet.Rotation, err error) {
	for total.More = true; total.More; {
		step, err := post[fleet.Rotation](ctx, c, "/v1/keys/rotate", nothing{})
		if err != nil {
			return total, err
		}
		if total.Key != "" && step.Key != total.Key {
			return total, fmt.Errorf("one replica encrypts under %q and another under %q; wait until all have the same first key", total.Key, step.Key)
		}
		total = fleet.Rotation{Key: step.Key, Rotated: total.Rotated + step.Rotated, More: step.More}
	}
	return total, nil
}

type nothing struct{}

func path(collection, id string) string { return "/v1/" + collection + "/" + escape(id) }

// escape also escapes dots, since an id may be "..".
func escape(id string) string { return strings.ReplaceAll(url.PathEscape(id), ".", "%2E") }

func get[T any](ctx context.Context, c Client, path string) (T, error) {
	return call[T](ctx, c, patience, http.MethodGet, path, nil)
}

func post[T, B any](ctx context.Context, c Client, path string, body B) (T, error) {
	return send[T](ctx, c, patience, http.MethodPost, path, body)
}

func send[T, B any](ctx context.Context, c Client, patience time.Duration, method, path string, body B) (reply T, err error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return reply, err
	}
	return call[T](ctx, c, patience, method, path, encoded)
}

func call[T any](ctx context.Context, c Client, patience time.Duration, method, path string, body json.RawMessage) (reply T, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience+10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return reply, fmt.Errorf("--admin-url: %w", err)
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply, &StatusError{0, "the admin port does not answer; is the broker running, and is --admin-url right? " + err.Error()}
	}
	defer response.Body.Close()
	var refusal Message
	if decoder := json.NewDecoder(response.Body); response.StatusCode < http.StatusMultipleChoices {
		if decoder.Decode(&reply) == nil {
			return reply, nil
		}
	} else if decoder.Decode(&refusal) == nil && refusal.Description != "" {
		return reply, &StatusError{response.StatusCode, refusal.Description}
	}
	return reply, &StatusError{0, fmt.Sprintf("%s answered %s, and not as the admin API does; is --admin-url right?", c.URL, response.Status)}
}
